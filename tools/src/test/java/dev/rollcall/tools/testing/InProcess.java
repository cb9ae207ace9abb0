package dev.rollcall.tools.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.tools.Main;
import dev.rollcall.tools.cli.Context;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A command on a thread of this JVM. */
final class InProcess extends Running {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final CompletableFuture<Void> stop = new CompletableFuture<>();
  private final CompletableFuture<Integer> exit;
  private final OutputStream stdin;

  InProcess(Map<String, String> env, Path cwd, InstantSource clock, List<String> args)
      throws IOException {
    Pipe pipe = Pipe.open();
    stdin = Channels.newOutputStream(pipe.sink());
    InputStream in = Channels.newInputStream(pipe.source());
    Context context =
        new Context(env, cwd, clock, in, out, new PrintStream(err, true, UTF_8), () -> stop, false);
    exit =
        CompletableFuture.supplyAsync(
            () -> {
              try (in) {
                return Main.run(context, args);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            task -> new Thread(task, "rollcall " + args).start());
  }

  @Override
  public String out() {
    return out.toString(UTF_8);
  }

  @Override
  public String err() {
    return err.toString(UTF_8);
  }

  @Override
  public OutputStream stdin() {
    return stdin;
  }

  @Override
  public ProcessHandle process() {
    throw new UnsupportedOperationException("Use Sandbox.processes() for a real process.");
  }

  @Override
  public void kill() {
    stop();
  }

  @Override
  void askToStop() {
    stop.complete(null);
  }

  @Override
  CompletableFuture<Integer> exit() {
    return exit;
  }
}
