package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.Broker;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.hook.HookCommand;
import dev.rollcall.tools.system.OperatingSystem;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Has Java make the class archives that the launcher chooses among. Every step goes through the
 * launcher, because an archive only fits the options it was made with.
 */
final class ClassArchives {
  static final Duration LONGEST_STEP = Duration.ofMinutes(5);

  private static final int FIRST_JAVA_WITH_AOT_CACHE = 25;
  private static final String LIST_CLASSES = "-Xshare:off -XX:DumpLoadedClassList=classes";

  private final Path work;
  private final TrainingRun training;

  ClassArchives(Path work, TrainingRun training) {
    this.work = work;
    this.training = training;
  }

  /** Returns the new files, which are in the folder {@code work}. */
  List<Path> make() throws IOException, InterruptedException {
    List<Path> made = new ArrayList<>();
    run(step(LIST_CLASSES, PrepareCommand.NAME, "--train", "--with-broker"));
    made.add(dump("classes.jsa"));
    Broker broker = training.startBroker();
    try (broker) {
      made.add(forMcp());
      if (OperatingSystem.current() != OperatingSystem.WINDOWS) {
        made.add(forHook());
        if (Runtime.version().feature() >= FIRST_JAVA_WITH_AOT_CACHE) {
          made.add(forCommands());
        }
      }
    }
    return made;
  }

  /** Nearly all of an archive becomes resident, and every agent has an MCP server. */
  private Path forMcp() throws IOException, InterruptedException {
    ProcessBuilder step = step(LIST_CLASSES, "mcp").redirectErrorStream(false);
    Process server = step.redirectOutput(Redirect.PIPE).redirectError(log().toFile()).start();
    CompletableFuture.delayedExecutor(LONGEST_STEP.toSeconds(), TimeUnit.SECONDS)
        .execute(server::destroyForcibly);
    training.host(server);
    await(server);
    return dump("mcp.jsa", "mcp");
  }

  /** The hook is given a link to a plain file, which takes it as far as dialling. */
  private Path forHook() throws IOException, InterruptedException {
    Path plain = Files.writeString(work.resolve("event"), "{}");
    Path links = Files.createDirectories(training.folder().resolve(HookCommand.LINKS));
    Files.createSymbolicLink(links.resolve("claude-0"), plain);
    ProcessBuilder hook = step(LIST_CLASSES, "hook", "claude").redirectInput(plain.toFile());
    hook.environment().put("CLAUDE_PID", "0");
    run(hook);
    return dump("hook.jsa", "hook", "claude");
  }

  /** Java loads all classes of an AOT cache at every start, so the broker's stay out of it. */
  private Path forCommands() throws IOException, InterruptedException {
    // Profiles would have Java compile at every start what the longer training found hot.
    String noProfiles = " -XX:+IgnoreUnrecognizedVMOptions -XX:-AOTRecordTraining";
    run(
        step(
            "-XX:AOTMode=record -XX:AOTConfiguration=run" + noProfiles,
            PrepareCommand.NAME,
            "--train"));
    run(step("-XX:AOTMode=create -XX:AOTConfiguration=run -XX:AOTCache=commands.aot"));
    return work.resolve("commands.aot");
  }

  private Path dump(String name, String... command) throws IOException, InterruptedException {
    // Resolving the constants that newer Javas list would keep Picocli out of the archive.
    Path list = work.resolve("classes");
    Files.write(
        list, Files.readAllLines(list).stream().filter(line -> !line.startsWith("@cp ")).toList());
    run(
        step(
            "-Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile=" + name, command));
    return work.resolve(name);
  }

  private ProcessBuilder step(String javaOptions, String... command) {
    ProcessBuilder step =
        StartupCache.launcher("-D" + StartupCache.TRAINING + "=true " + javaOptions, command);
    // The user's own relay, bot token and agent host have no part in the training.
    step.environment().keySet().removeIf(ClassArchives::belongsToUser);
    step.environment().putAll(training.environment());
    step.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return step.directory(work.toFile()).redirectOutput(log().toFile());
  }

  private static boolean belongsToUser(String variable) {
    return variable.startsWith("CLAUDE")
        || (variable.startsWith("ROLLCALL_") && !variable.equals("ROLLCALL_JAVA_OPTS"));
  }

  private void run(ProcessBuilder step) throws IOException, InterruptedException {
    await(step.start());
  }

  private void await(Process step) throws IOException, InterruptedException {
    if (!step.waitFor(LONGEST_STEP.toSeconds(), TimeUnit.SECONDS) || step.exitValue() != 0) {
      step.destroyForcibly();
      throw ErrorCode.BAD_FILE.because(
          "Java made no class archive, so commands start more slowly. Try another Java. "
              + new String(Files.readAllBytes(log()), UTF_8).strip());
    }
  }

  private Path log() {
    return work.resolve("log");
  }
}
