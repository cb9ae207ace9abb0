package dev.rollcall.tools.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The option of the commands that write a text. */
public final class AttachOption {
  @Option(
      names = "--attach",
      paramLabel = "FILE",
      description = "Send a file of up to 100 MiB with it. May be given 16 times.")
  private List<Path> files = new ArrayList<>();

  public List<Path> files(Context context) {
    return files.stream().map(context.cwd()::resolve).toList();
  }
}
