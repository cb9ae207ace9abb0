package dev.rollcall.tools.startup;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.rollcall.tools.system.PackageLauncher;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.FileChannel;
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
 * The folder, chosen by the launcher, that holds class archives and SQLite's native library for one
 * package and one Java. Commands work without it, only more slowly.
 *
 * <p>Its files are dated just before the package's jar, and the empty file {@code filled} just
 * after. So the launcher, which can only compare dates, sees when a file or the jar was written to.
 *
 * @param stamp changes whenever the package or Java does
 */
public record StartupCache(Path folder, String stamp) {
  /** The property that is set in the processes by which the cache is made. */
  static final String TRAINING = "rollcall.training";

  private static final Duration RETRY_AFTER_INTERRUPTION = Duration.ofMinutes(1);

  /** The coarsest that a file system's dates are. */
  private static final long DATE_STEP_MS = 2000;

  /** Uses the cache if it is good, and otherwise has it filled in the background. Never fails. */
  public static void use(List<String> args) {
    StartupCache cache = ofThisProcess();
    if (cache == null
        || Boolean.getBoolean(TRAINING)
        || (!args.isEmpty() && args.get(0).equals(PrepareCommand.NAME))) {
      return;
    }
    File library = cache.sqliteLibrary().toFile();
    boolean current = library.isFile() && library.lastModified() < jar().lastModified();
    if (current) {
      cache.pointSqliteHere();
    }
    if (!current || !archiveIsInUse()) {
      cache.fillInBackground();
    }
  }

  /** Null unless the launcher started this process. */
  static @Nullable StartupCache ofThisProcess() {
    String folder = System.getProperty("rollcall.cache");
    if (folder == null) {
      return null;
    }
    File jar = jar();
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

  /** Written last, so it also shows that the archives belong to this stamp. */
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

  /** Synced first: the JVM would map a half-written file without a check. */
  void publish(Path file, Path target) throws IOException {
    file.toFile().setWritable(true);
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.force(true);
    }
    Files.setLastModifiedTime(file, FileTime.fromMillis(jar().lastModified() - DATE_STEP_MS));
    Files.move(file, target, ATOMIC_MOVE);
  }

  void markFilled() throws IOException {
    Path mark = Files.write(folder.resolve("filled"), new byte[0]);
    Files.setLastModifiedTime(mark, FileTime.fromMillis(jar().lastModified() + DATE_STEP_MS));
  }

  /** The package's launcher, with these JVM options in place of the user's. */
  static ProcessBuilder launcher(String javaOptions, String... args) {
    ProcessBuilder launcher = new ProcessBuilder(PackageLauncher.path().toString());
    launcher.command().addAll(List.of(args));
    launcher.environment().put("ROLLCALL_JAVA_OPTS", javaOptions);
    return launcher.redirectErrorStream(true).redirectOutput(Redirect.DISCARD);
  }

  private void pointSqliteHere() {
    System.setProperty("org.sqlite.lib.path", folder.toString());
    // The driver looks through this folder at every start, and the system's may be large.
    if (folder.toFile().canWrite()) {
      System.getProperties().putIfAbsent("org.sqlite.tmpdir", folder.toString());
    }
    System.setProperty("org.sqlite.lib.name", sqliteLibrary().getFileName().toString());
  }

  private static File jar() {
    return new File(System.getProperty("java.class.path"));
  }

  /** The launcher must have found one, and Java must have taken it. */
  private static boolean archiveIsInUse() {
    return !Boolean.getBoolean("rollcall.cache.unfit")
        && System.getProperty("java.vm.info", "").contains("sharing");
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
