package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.hook.HookCommand;
import dev.rollcall.tools.system.OperatingSystem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.sqlite.util.LibraryLoaderUtil;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = PrepareCommand.NAME,
    header = "Fill the cache that makes commands start quickly.",
    description =
        "This happens by itself, in the background, on first use and after an upgrade. Run it to"
            + " have it done now, as when building a container image.",
    footer = "  rollcall prepare")
public final class PrepareCommand implements Action {
  static final String NAME = "prepare";

  /** Where an archive cannot be made or used, trying more often would only burn time. */
  private static final Duration RETRY_AFTER_FINISHING = Duration.ofHours(6);

  private static final Duration LONGEST_STEP = Duration.ofMinutes(5);

  private static final Pattern BROKERS_ONLY =
      Pattern.compile("io/netty/|dev/rollcall/broker/|org/bouncycastle/jcajce/");

  @Option(names = "--train", hidden = true)
  private boolean train;

  private final TrainingRun training;

  /** The function runs one command line. */
  public PrepareCommand(BiConsumer<Context, List<String>> rollcall) {
    this.training = new TrainingRun(rollcall);
  }

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if (train) {
      training.perform(context);
      return Exit.OK;
    }
    StartupCache cache = StartupCache.ofThisProcess();
    if (cache == null) {
      throw new UsageException("There is a cache only under the rollcall launcher.");
    }
    Path folder = Files.createDirectories(cache.folder());
    Path lockFile = folder.resolve("lock");
    Files.write(lockFile, new byte[0], CREATE, APPEND);
    boolean first = LockFile.holderOf(lockFile) == 0;
    LockFile lock = LockFile.take(lockFile, LONGEST_STEP);
    try (lock) {
      if (first || Files.notExists(cache.sqliteLibrary())) {
        fill(cache);
      }
    }
    context.print(Map.of("cache", folder.toString()), "Filled " + folder);
    return Exit.OK;
  }

  private static void fill(StartupCache cache) throws IOException, InterruptedException {
    Path work = cache.folder().resolve("work");
    Folders.delete(work);
    Files.createDirectory(work);
    try {
      Path archive = dumpArchive(cache, work);
      Path library = extractSqlite(work);
      removeOtherStamps(cache);
      if (OperatingSystem.current() != OperatingSystem.WINDOWS) {
        publish(dumpHookArchive(cache, work), cache.folder().resolve("hook.jsa"));
        publish(dumpServerArchive(cache, work), cache.folder().resolve("mcp.jsa"));
      }
      publish(archive, cache.archive());
      // On a noexec file system the driver would complain at every start.
      if (library.toFile().setExecutable(true) && Files.isExecutable(library)) {
        publish(library, cache.sqliteLibrary());
      }
    } finally {
      cache.postponeNextAttempt(RETRY_AFTER_FINISHING);
      Folders.delete(work);
    }
  }

  /** Goes through the launcher, because an archive only fits the options it was made with. */
  private static Path dumpArchive(StartupCache cache, Path work)
      throws IOException, InterruptedException {
    runIn(work, cache.launcher("-Xshare:off -XX:DumpLoadedClassList=classes", NAME, "--train"));
    // Resolving the constants that newer Javas list would keep Picocli out of the archive.
    List<String> listed = Files.readAllLines(work.resolve("classes"));
    Files.write(
        work.resolve("classes"), listed.stream().filter(line -> !line.startsWith("@cp ")).toList());
    runIn(
        work,
        cache.launcher("-Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile=new"));
    return work.resolve("new");
  }

  /** Nearly all of an archive becomes resident, and every agent has an MCP server. */
  private static Path dumpServerArchive(StartupCache cache, Path work)
      throws IOException, InterruptedException {
    List<String> listed = Files.readAllLines(work.resolve("classes"));
    Files.write(
        work.resolve("mcp"), listed.stream().filter(BROKERS_ONLY.asPredicate().negate()).toList());
    runIn(
        work,
        cache.launcher("-Xshare:dump -XX:SharedClassListFile=mcp -XX:SharedArchiveFile=new-mcp"));
    return work.resolve("new-mcp");
  }

  /** The hook is given a link to a plain file, which takes it as far as dialling. */
  private static Path dumpHookArchive(StartupCache cache, Path work)
      throws IOException, InterruptedException {
    Path links = Files.createDirectories(work.resolve(HookCommand.LINKS));
    Files.createSymbolicLink(links.resolve("claude-0"), work.resolve("classes"));
    for (String options :
        List.of(
            "-Xshare:off -XX:DumpLoadedClassList=hook",
            "-Xshare:dump -XX:SharedClassListFile=hook -XX:SharedArchiveFile=new-hook")) {
      ProcessBuilder hook = cache.launcher(options, "hook", "claude");
      hook.environment().putAll(Map.of("HOME", work.toString(), "CLAUDE_PID", "0"));
      runIn(work, hook.redirectInput(work.resolve("classes").toFile()));
    }
    return work.resolve("new-hook");
  }

  private static void runIn(Path work, ProcessBuilder step)
      throws IOException, InterruptedException {
    Path log = work.resolve("log");
    Process process = step.directory(work.toFile()).redirectOutput(log.toFile()).start();
    if (!process.waitFor(LONGEST_STEP.toSeconds(), TimeUnit.SECONDS) || process.exitValue() != 0) {
      process.destroyForcibly();
      throw ErrorCode.BAD_FILE.because(
          "Java made no class archive, so commands start more slowly. "
              + new String(Files.readAllBytes(log), UTF_8).strip());
    }
  }

  private static Path extractSqlite(Path work) throws IOException {
    String name = LibraryLoaderUtil.getNativeLibName();
    String resource = LibraryLoaderUtil.getNativeLibResourcePath() + "/" + name;
    try (InputStream library = LibraryLoaderUtil.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw ErrorCode.BAD_FILE.because("SQLite has no library for this system: " + resource);
      }
      Files.copy(library, work.resolve(name));
    }
    return work.resolve(name);
  }

  /** Synced first: the JVM would map a half-written file without a check. */
  private static void publish(Path file, Path target) throws IOException {
    file.toFile().setWritable(true);
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.force(true);
    }
    Files.move(file, target, ATOMIC_MOVE);
  }

  private static void removeOtherStamps(StartupCache cache) throws IOException {
    try (DirectoryStream<Path> stamped =
        Files.newDirectoryStream(cache.folder(), "{*sqlite,next-attempt}-*")) {
      for (Path file : stamped) {
        if (!file.getFileName().toString().contains(cache.stamp())) {
          Files.delete(file);
        }
      }
    }
  }
}
