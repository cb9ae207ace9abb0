package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A host's program: its command, and the process that started us. */
final class HostProgram {
  private HostProgram() {}

  static Optional<Path> onPath(Context context, String name) {
    return Programs.find(name, context.env(), context.cwd());
  }

  /**
   * The host's process, as its server or its hook finds it: the first ancestor that is no shell.
   */
  static long pid() {
    ProcessHandle host = ProcessHandle.current().parent().orElse(null);
    while (host != null && host.info().command().orElse("").endsWith("sh")) {
      host = host.parent().orElse(null);
    }
    return host == null ? 0 : host.pid();
  }

  /** Whether the host's command line has a prompt, so that it runs one job for a script. */
  static boolean wasGivenAPrompt() {
    return ProcessHandle.of(pid()).flatMap(host -> host.info().arguments()).stream()
        .flatMap(Stream::of)
        .anyMatch(argument -> argument.matches("(?s)(-p|--prompt)(=.*)?"));
  }

  /** Writes lines of JSON to a host's inbox socket. */
  static void post(String socket, JsonNode... lines) throws IOException {
    String text = Stream.of(lines).map(line -> line + "\n").collect(Collectors.joining());
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      channel.write(ByteBuffer.wrap(text.getBytes(UTF_8)));
    }
  }

  /**
   * Runs a command in the caller's environment. Fails, with what it said, unless it ends well and
   * in time.
   */
  static void run(Context context, List<String> command, Duration patience)
      throws IOException, InterruptedException {
    ProcessBuilder builder = Programs.builder(command, context.cwd(), context.env());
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
