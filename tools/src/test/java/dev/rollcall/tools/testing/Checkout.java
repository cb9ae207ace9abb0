package dev.rollcall.tools.testing;

import dev.rollcall.tools.cli.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A scratch checkout with the real {@code ./rollcall}. Its {@code mvn} is a script that copies the
 * package which this build has just made, so that no test waits for a second build.
 */
public record Checkout(Path folder) {
  /** The project's own top folder. */
  public static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

  private static final String FIND_JAVA = "tools/src/main/package/lib/find-java.sh";

  private static Checkout shared;

  /** The unpacked package. */
  public static Path builtPackage() {
    String folder = System.getProperty("rollcall.package");
    return Path.of(Objects.requireNonNull(folder, "Real processes belong in an *IT."));
  }

  /** The one that process tests run, built and prepared on first use. */
  public static synchronized Checkout shared() {
    if (shared == null) {
      Path folder = builtPackage().getParent().resolveSibling("checkout");
      // The test processes of one build share it, and the first prepares it.
      try (FileChannel turn =
          FileChannel.open(
              folder.resolveSibling("checkout.lock"),
              StandardOpenOption.CREATE,
              StandardOpenOption.WRITE)) {
        turn.lock();
        Path madeFrom = folder.resolve("made-from");
        String build;
        try (Stream<Path> files = Files.walk(builtPackage())) {
          build = Long.toString(files.mapToLong(file -> file.toFile().lastModified()).sum());
        }
        if (!Files.exists(madeFrom) || !Files.readString(madeFrom).equals(build)) {
          Folders.delete(folder);
          Checkout checkout = in(folder);
          Map<String, String> env =
              Map.of("PATH", checkout.path(), "JAVA_HOME", System.getProperty("java.home"));
          List<String> command = List.of(checkout.launcher().toString(), "--version");
          new Subprocess(env, folder, folder, command).finish().exited(0);
          Files.writeString(madeFrom, build);
        }
        shared = new Checkout(folder);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return shared;
  }

  /** A new one, not yet built. */
  public static Checkout in(Path folder) throws IOException {
    Checkout checkout = new Checkout(folder);
    for (String source :
        List.of("pom.xml", ".mvn/jvm.config", "tools/pom.xml", "tools/src/main/A")) {
      checkout.write(source, "");
    }
    checkout.write(FIND_JAVA, Files.readString(PROJECT.resolve(FIND_JAVA)));
    Files.copy(
        PROJECT.resolve("rollcall"), checkout.launcher(), StandardCopyOption.COPY_ATTRIBUTES);
    checkout.buildWith("cp -R '" + builtPackage() + "' tools/target/quick/package/");
    return checkout;
  }

  /** Sets what its {@code mvn} does. */
  public void buildWith(String script) throws IOException {
    Path mvn = write("maven/mvn", "#!/bin/sh\nmkdir -p tools/target/quick/package\n" + script);
    Files.setPosixFilePermissions(mvn, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  public Path write(String file, String text) throws IOException {
    Path path = folder.resolve(file);
    Files.createDirectories(path.getParent());
    return Files.writeString(path, text);
  }

  public Path launcher() {
    return folder.resolve("rollcall");
  }

  /** Its copy of the package, which is prepared for a fast start. */
  public Path currentPackage() throws IOException {
    return folder
        .resolve(".build")
        .resolve(Files.readString(folder.resolve(".build/current")).strip());
  }

  /** A {@code PATH} on which its {@code mvn} comes first. */
  public String path() {
    return folder.resolve("maven") + ":" + System.getenv("PATH");
  }
}
