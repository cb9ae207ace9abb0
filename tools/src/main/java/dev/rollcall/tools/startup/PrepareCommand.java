package dev.rollcall.tools.startup;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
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

  private static final String SHARED_STAGE = "shared";

  @Option(names = "--train", hidden = true)
  private boolean train;

  @Option(names = "--with-broker", hidden = true)
  private boolean withBroker;

  private final BiConsumer<Context, List<String>> rollcall;

  /** The function runs one command line. */
  public PrepareCommand(BiConsumer<Context, List<String>> rollcall) {
    this.rollcall = rollcall;
  }

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if (train) {
      train(context);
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
    LockFile lock = LockFile.take(lockFile, ClassArchives.LONGEST_STEP);
    try (lock) {
      if (first || Files.notExists(cache.sqliteLibrary())) {
        fill(cache, context);
      }
    }
    context.print(Map.of("cache", folder.toString()), "Filled " + folder);
    return Exit.OK;
  }

  /** Without a broker of its own, it uses that of the process which fills the cache. */
  private void train(Context context) throws IOException {
    Path folder = context.cwd().resolve(withBroker ? "alone" : SHARED_STAGE);
    TrainingRun training = new TrainingRun(rollcall, context, folder);
    Broker broker = withBroker ? training.startBroker() : null;
    try (broker) {
      training.runCommands();
    }
  }

  private void fill(StartupCache cache, Context context) throws IOException, InterruptedException {
    Path work = cache.folder().resolve("work");
    Folders.delete(work);
    Files.createDirectory(work);
    try {
      TrainingRun training = new TrainingRun(rollcall, context, work.resolve(SHARED_STAGE));
      List<Path> archives = new ClassArchives(work, training).make();
      Path library = extractSqlite(work);
      removeOtherStamps(cache);
      for (Path archive : archives) {
        cache.publish(archive, cache.folder().resolve(archive.getFileName()));
      }
      cache.markFilled();
      // On a noexec file system the driver would complain at every start.
      if (library.toFile().setExecutable(true) && Files.isExecutable(library)) {
        cache.publish(library, cache.sqliteLibrary());
      }
    } finally {
      cache.postponeNextAttempt(RETRY_AFTER_FINISHING);
      Folders.delete(work);
    }
  }

  private static Path extractSqlite(Path work) throws IOException {
    String name = LibraryLoaderUtil.getNativeLibName();
    String resource = LibraryLoaderUtil.getNativeLibResourcePath() + "/" + name;
    try (InputStream library = LibraryLoaderUtil.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw ErrorCode.BAD_FILE.because(
            "SQLite has no library for this system: "
                + resource
                + ". Use a system that it supports.");
      }
      Files.copy(library, work.resolve(name));
    }
    return work.resolve(name);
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
