package dev.rollcall.tools.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A real process, with only the environment that it is given. */
final class Subprocess extends Running {
  private final Process process;
  private final Path out;
  private final Path err;

  Subprocess(Map<String, String> env, Path cwd, Path logs, List<String> command)
      throws IOException {
    out = Files.createTempFile(logs, "out", ".log");
    err = Files.createTempFile(logs, "err", ".log");
    ProcessBuilder builder = new ProcessBuilder(command).directory(cwd.toFile());
    builder.environment().clear();
    builder.environment().putAll(env);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  @Override
  public String out() {
    return read(out);
  }

  @Override
  public String err() {
    return read(err);
  }

  @Override
  public OutputStream stdin() {
    return process.getOutputStream();
  }

  @Override
  public ProcessHandle process() {
    return process.toHandle();
  }

  @Override
  public void kill() {
    process().destroyForcibly();
    process.onExit().join();
  }

  @Override
  public boolean isAlive() {
    return process.isAlive();
  }

  @Override
  void askToStop() {
    process().destroy();
  }

  @Override
  CompletableFuture<Integer> exit() {
    return process.onExit().thenApply(Process::exitValue);
  }

  private static String read(Path log) {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
