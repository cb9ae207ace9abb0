package dev.rollcall.tools.hosts.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Runs a host's own command, in the caller's environment and with a deadline. */
public final class HostProgram {
  private HostProgram() {}

  public static Optional<Path> onPath(Context context, String name) {
    return Programs.find(name, context.env(), context.cwd());
  }

  /** Fails, with what the command said, unless it ends well and in time. */
  public static void run(Context context, List<String> command, Duration patience)
      throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(context.cwd().toFile());
    builder.environment().clear();
    builder.environment().putAll(context.env());
    Process process = builder.redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
    String name = "`" + command.get(0) + " " + command.get(1) + "`";
    try {
      process.getOutputStream().close();
      if (!process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new IOException(name + " did not end in " + patience.toSeconds() + " seconds.");
      }
      if (process.exitValue() != 0) {
        String said = new String(process.getErrorStream().readAllBytes(), UTF_8);
        throw new IOException(name + " failed: " + Terminal.excerpt(said, 500));
      }
    } finally {
      process.destroyForcibly();
    }
  }
}
