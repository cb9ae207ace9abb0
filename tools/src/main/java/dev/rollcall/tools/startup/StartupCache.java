package dev.rollcall.tools.startup;

import dev.rollcall.tools.system.PackageLauncher;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The folder, chosen by the launcher, that holds a class archive and SQLite's native library for
 * one package and one Java. Commands work without it, only more slowly.
 *
 * @param stamp changes whenever the package or Java does
 */
public record StartupCache(Path folder, String stamp) {
  private static final Duration RETRY_AFTER_INTERRUPTION = Duration.ofMinutes(1);

  /** Uses the cache if it is good, and otherwise has it filled in the background. Never fails. */
  public static void use(List<String> args) {
    StartupCache cache = ofThisProcess();
    if (cache == null || (!args.isEmpty() && args.get(0).equals(PrepareCommand.NAME))) {
      return;
    }
    boolean current = cache.sqliteLibrary().toFile().isFile();
    if (current) {
      cache.pointSqliteHere();
    }
    if (!current || !cache.archiveIsInUse()) {
      cache.fillInBackground();
    }
  }

  /** Null unless the launcher started this process. */
  static @Nullable StartupCache ofThisProcess() {
    String folder = System.getProperty("rollcall.cache");
    if (folder == null) {
      return null;
    }
    File jar = new File(System.getProperty("java.class.path"));
    String java =
        System.getProperty("java.vm.version")
            + System.getProperty("java.home")
            + System.getProperty("os.arch");
    String stamp = Integer.toHexString((java + jar + jar.lastModified()).hashCode());
    try {
      return new StartupCache(Path.of(folder).toAbsolutePath(), stamp);
    } catch (InvalidPathException notInThisLocale) {
      return null;
    }
  }

  Path archive() {
    return folder.resolve("classes.jsa");
  }

  /** Written last, so it also shows that the archive belongs to this stamp. */
  Path sqliteLibrary() {
    return folder.resolve(System.mapLibraryName("sqlite-" + stamp));
  }

  /** Its modification time is when the cache may next be filled unasked. */
  Path nextAttempt() {
    return folder.resolve("next-attempt-" + stamp);
  }

  void postponeNextAttempt(Duration by) throws IOException {
    Files.createDirectories(folder);
    Files.write(nextAttempt(), new byte[0]);
    Files.setLastModifiedTime(nextAttempt(), FileTime.from(Instant.now().plus(by)));
  }

  /** The package's launcher, with these JVM options in place of the user's. */
  ProcessBuilder launcher(String javaOptions, String... args) {
    ProcessBuilder launcher = new ProcessBuilder(PackageLauncher.path().toString());
    launcher.command().addAll(List.of(args));
    launcher.environment().put("ROLLCALL_JAVA_OPTS", javaOptions);
    return launcher.redirectErrorStream(true).redirectOutput(Redirect.DISCARD);
  }

  private void pointSqliteHere() {
    System.setProperty("org.sqlite.lib.path", folder.toString());
    // The driver looks through this folder at every start, and the system's may be large.
    System.getProperties().putIfAbsent("org.sqlite.tmpdir", folder.toString());
    System.setProperty("org.sqlite.lib.name", sqliteLibrary().getFileName().toString());
  }

  private boolean archiveIsInUse() {
    return System.getProperty("java.vm.info", "").contains("sharing")
        && archive().toFile().exists();
  }

  private void fillInBackground() {
    if (nextAttempt().toFile().lastModified() > System.currentTimeMillis()) {
      return;
    }
    try {
      postponeNextAttempt(RETRY_AFTER_INTERRUPTION);
      launcher("", PrepareCommand.NAME).start().getOutputStream().close();
    } catch (IOException e) {
      LoggerFactory.getLogger(StartupCache.class).debug("Starts stay slow", e);
    }
  }
}
