package dev.rollcall.broker.testing.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A PostgreSQL server of this JVM's own, in a scratch folder and on a free port. */
final class Cluster {
  static final String PASSWORD = "pw" + UUID.randomUUID();

  /** PostgreSQL refuses to run as root. */
  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  private static Cluster shared;

  final int port;
  private final Path programs;
  private final Path folder;

  private Cluster(Path programs) throws IOException {
    this.programs = programs;
    folder = Files.createTempDirectory("rollcall-postgres");
    Runtime.getRuntime().addShutdownHook(new Thread(this::destroy));
    Path password = Files.writeString(folder.resolve("password"), PASSWORD);
    if (ROOT) {
      var nobody =
          folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
      Files.setOwner(folder, nobody);
      Files.setOwner(password, nobody);
    }
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    run(
        "initdb",
        "-D",
        "data",
        "-U",
        "admin",
        "--pwfile=password",
        "-A",
        "password",
        "-E",
        "UTF8",
        "--locale=C",
        "--no-sync");
    Files.writeString(
        folder.resolve("data/postgresql.conf"),
        """
        listen_addresses = '127.0.0.1'
        port = %d
        unix_socket_directories = ''
        fsync = off
        """
            .formatted(port),
        StandardOpenOption.APPEND);
    start();
  }

  /** From the PATH, or else the newest in Debian's place for them. */
  static Optional<Path> programs() {
    String[] versions =
        Objects.requireNonNullElse(new File("/usr/lib/postgresql").list(), new String[0]);
    return Stream.concat(
            Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of),
            Stream.of(versions)
                .sorted(Comparator.reverseOrder())
                .map(each -> Path.of("/usr/lib/postgresql", each, "bin")))
        .filter(
            bin ->
                Stream.of("initdb", "pg_ctl", "pg_dump")
                    .map(bin::resolve)
                    .allMatch(Files::isExecutable))
        .findFirst();
  }

  static synchronized Cluster shared() throws IOException {
    if (shared == null) {
      shared = new Cluster(programs().orElseThrow());
    }
    return shared;
  }

  void start() {
    run("pg_ctl", "start", "-D", "data", "-l", "server.log", "-w", "-t", "120");
  }

  /** Stops it as a crash would: without a checkpoint, and with no word to its clients. */
  void crash() {
    run("pg_ctl", "stop", "-D", "data", "-m", "immediate", "-w");
  }

  /** Off at first, since it makes tests slow. The setting outlasts a crash. */
  void setFsync(boolean on) {
    run("psql", "-d", "postgres", "-c", "ALTER SYSTEM SET fsync = " + on);
    run("pg_ctl", "restart", "-D", "data", "-l", "server.log", "-w", "-t", "120");
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:" + port + "/postgres", "admin", PASSWORD);
  }

  /** Runs one of PostgreSQL's programs in the scratch folder, aimed at this server. */
  void run(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (ROOT) {
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder
        .environment()
        .putAll(
            Map.of(
                "PGHOST",
                "127.0.0.1",
                "PGPORT",
                Integer.toString(port),
                "PGUSER",
                "admin",
                "PGPASSWORD",
                PASSWORD));
    try {
      Process process = builder.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as("%s: %s", command, output).isZero();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("Cannot run " + command, e);
    }
  }

  private void destroy() {
    if (Files.exists(folder.resolve("data/postmaster.pid"))) {
      crash();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
