package dev.rollcall.tools.testing;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.protocol.Pubkey;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Someone at a terminal, with a scratch {@code HOME} and an environment of their own. */
public final class User {
  private final Sandbox sandbox;
  private final String name;
  private final Map<String, String> own;
  private final List<String> wrapper;

  User(Sandbox sandbox, String name, Map<String, String> own, List<String> wrapper) {
    this.sandbox = sandbox;
    this.name = name;
    this.own = own;
    this.wrapper = wrapper;
  }

  public String name() {
    return name;
  }

  /** Their {@code HOME}, which is also where their commands run. */
  public Path folder() {
    return sandbox.folder(name);
  }

  /** Their {@code ROLLCALL_HOME}. */
  public Path home() {
    return folder().resolve("rollcall-home");
  }

  /** The same person with one variable changed; null unsets it. */
  public User with(String variable, String value) {
    Map<String, String> changed = new HashMap<>(own);
    changed.put(variable, value);
    return new User(sandbox, name, changed, wrapper);
  }

  /** The same person, whose programs this command starts. Rollcall is the one on their path. */
  User through(List<String> command) {
    return new User(sandbox, name, own, command);
  }

  /** The same person in another session. */
  public User as(String session) {
    return with("ROLLCALL_SESSION", session);
  }

  public Pubkey key() {
    return Home.at(home()).pubkey();
  }

  /** Makes the two each other's peers, under their names. */
  public void pairWith(User other) {
    Home.at(home()).peers().add(other.name, other.key());
    Home.at(other.home()).peers().add(name, key());
  }

  /** Starts {@code listen}, and waits until the session is listed. */
  public Running listen(String session, String... options) {
    Running listener =
        as(session)
            .start(Stream.concat(Stream.of("listen"), Stream.of(options)).toArray(String[]::new))
            .awaitErr("Listening as");
    await().atMost(Running.PATIENCE).pollDelay(Duration.ZERO).until(() -> isListed(session));
    return listener;
  }

  /** Whether one of their sessions is in the roster. */
  public boolean isListed(String session) {
    // From another home, because a visit takes in its home's receipts.
    RollcallBuilder onlooker = Rollcall.builder().home(Home.at(sandbox.folder("onlooker")));
    Home.from(env()).relays().forEach(onlooker::relay);
    try (Rollcall client = onlooker.inMemory().open()) {
      return client.discover().identities().stream()
          .filter(identity -> identity.pubkey().equals(key()))
          .flatMap(identity -> identity.sessions().stream())
          .anyMatch(listed -> listed.sessionId().equals(session));
    }
  }

  public Map<String, String> env() {
    Map<String, String> env = new HashMap<>(sandbox.env());
    env.put("USER", name);
    env.put("HOME", folder().toString());
    env.put("ROLLCALL_HOME", home().toString());
    env.putAll(own);
    env.values().removeIf(Objects::isNull);
    return env;
  }

  /** Starts {@code rollcall ARGS}, with stdin left open. */
  public Running start(String... args) {
    if (wrapper.isEmpty()) {
      return sandbox.startRollcall(this, List.of(args));
    }
    return startProgram(
        Stream.concat(Stream.of("rollcall"), Stream.of(args)).toArray(String[]::new));
  }

  /** Starts any program as a real process. */
  public Running startProgram(String... command) {
    return sandbox.startProgram(this, Stream.concat(wrapper.stream(), Stream.of(command)).toList());
  }

  /** Runs {@code rollcall ARGS} to its end. */
  public Result run(String... args) {
    return feed(new byte[0], args);
  }

  /** Runs a command that must succeed. */
  public Result ok(String... args) {
    return run(args).exited(0);
  }

  /** Runs a command that must succeed with {@code --json}, and parses what it printed. */
  public JsonNode json(String... args) {
    return ok(Stream.concat(Stream.of("--json"), Stream.of(args)).toArray(String[]::new)).json();
  }

  /** Runs a command with these bytes on stdin. */
  public Result feed(byte[] input, String... args) {
    return finish(start(args), input);
  }

  /** Runs a bash script, in which {@code rollcall} is on the path. Needs real processes. */
  public Result shell(String script) {
    // On a file, because this JVM would encode an argument by its own locale.
    try {
      Path file = Files.createTempFile(sandbox.folder("scripts"), "script", ".sh");
      return finish(startProgram("bash", Files.writeString(file, script).toString()), new byte[0]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Result finish(Running command, byte[] input) {
    try (OutputStream stdin = command.stdin()) {
      stdin.write(input);
    } catch (IOException endedWithoutReadingItAll) {
      return command.finish();
    }
    return command.finish();
  }
}
