package dev.rollcall.tools.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ThrowingRunnable;

/**
 * Types the {@code console} blocks of a page, and checks the output that they show.
 *
 * <ul>
 *   <li>Each prompt, such as {@code bob$}, is a machine of its own. A bare {@code $} is Alice's.
 *   <li>Each line shown must be printed, in that order. Others may be left out.
 *   <li>An id of 8 digits, or a word like {@code BOB_INVITE}, stands for what was printed in its
 *       place the first time. Times and ages may differ, and {@code …} stands for anything.
 *   <li>A command must succeed, unless it is shown to print an error.
 * </ul>
 */
public final class Transcript {
  private static final Pattern PROMPT = Pattern.compile("(\\w*)\\$ (.*)");
  private static final Pattern EXPORT = Pattern.compile("export (\\w+)=(\\S+).*");
  private static final Pattern ROLLCALL = Pattern.compile("(^|\\| )(\\./)?rollcall ");
  private static final Pattern PLACEHOLDER =
      Pattern.compile("\\b([0-9a-f]{8}|[A-Z]+_(?:INVITE|TOKEN|LINE))\\b");
  private static final String TIME = "\\d\\d:\\d\\d|\\d+ (?:s|min) ago|just now";
  private static final Pattern VARYING = Pattern.compile(PLACEHOLDER + "|" + TIME + "|…| +");

  private final Sandbox sandbox;
  private final Map<String, Terminal> terminals = new HashMap<>();
  private final Map<String, String> printed = new HashMap<>();
  private final Map<String, String> local;

  /** Types in this sandbox, where each key of {@code local} is replaced by its value. */
  public Transcript(Sandbox sandbox, Map<String, String> local) {
    this.sandbox = sandbox;
    this.local = local;
  }

  /** The fenced blocks in that language of a page, which is named from the project's top. */
  public static List<String> blocks(String page, String language) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Checkout.PROJECT.resolve(page)))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  public void run(String page) throws IOException {
    String text = String.join("", blocks(page, "console"));
    assertThat(text).as("the console blocks of %s", page).isNotEmpty();
    for (Map.Entry<String, String> change : local.entrySet()) {
      text = text.replace(change.getKey(), change.getValue());
    }
    for (String step : text.split("(?m)^(?=\\w*\\$ )")) {
      List<String> lines = step.lines().filter(line -> !line.isEmpty()).toList();
      Matcher prompt = PROMPT.matcher(lines.get(0));
      assertThat(prompt.matches()).as("%s starts with a prompt", step).isTrue();
      terminals
          .computeIfAbsent(prompt.group(1).isEmpty() ? "alice" : prompt.group(1), Terminal::new)
          .type(filledIn(prompt.group(2)), lines.subList(1, lines.size()));
    }
  }

  private String filledIn(String command) {
    return PLACEHOLDER
        .matcher(command)
        .replaceAll(
            name -> {
              assertThat(printed)
                  .as("what was printed before %s", command)
                  .containsKey(name.group());
              return printed.get(name.group());
            });
  }

  /** Whether a line is the one shown. If so, it notes what the new placeholders stand for. */
  private boolean matches(String shown, String line) {
    StringBuilder regex = new StringBuilder();
    List<String> unknown = new ArrayList<>();
    Matcher part = VARYING.matcher(shown);
    int at = 0;
    for (; part.find(); at = part.end()) {
      regex.append(Pattern.quote(shown.substring(at, part.start())));
      String name = part.group(1);
      if (name == null) {
        regex.append(
            part.group().isBlank() ? " +" : part.group().equals("…") ? ".*" : "(?:" + TIME + ")");
      } else if (printed.containsKey(name)) {
        regex.append(Pattern.quote(printed.get(name)));
      } else {
        regex.append(name.contains("_") ? "(rollcall2_\\S+)" : "([0-9a-f]{8})");
        unknown.add(name);
      }
    }
    Matcher whole = Pattern.compile(regex + Pattern.quote(shown.substring(at))).matcher(line);
    if (!whole.matches()) {
      return false;
    }
    for (int i = 0; i < unknown.size(); i++) {
      printed.put(unknown.get(i), whole.group(i + 1));
    }
    return true;
  }

  private final class Terminal {
    private final Deque<Running> jobs = new ArrayDeque<>();
    private final List<Output> fromJobs = new ArrayList<>();
    private User user;
    private int status;

    Terminal(String name) {
      user = sandbox.user(name);
    }

    void type(String command, List<String> shown) {
      Matcher export = EXPORT.matcher(command);
      if (export.matches()) {
        user = user.with(export.group(1), export.group(2));
      } else if (command.endsWith(" &")) {
        Running job = start(command.substring(0, command.length() - 2));
        jobs.push(job);
        fromJobs.addAll(List.of(new Output(job::out), new Output(job::err)));
        shown.forEach(line -> patiently(() -> expect(command, line, fromJobs)));
      } else {
        if (command.equals("rollcall attention")) {
          // A question that was asked in the background gives no sign of its arrival.
          patiently(() -> assertThat(user.json("attention")).isNotEmpty());
        }
        check(command, (command.equals("fg") ? jobs.pop() : start(command)).finish(), shown);
      }
    }

    private void check(String command, Result result, List<String> shown) {
      status = result.exit();
      assertThat(status != 0)
          .as("whether `%s` failed: %s", command, result)
          .isEqualTo(shown.stream().anyMatch(line -> line.startsWith("rollcall: ")));
      List<Output> outputs = new ArrayList<>(fromJobs);
      outputs.addAll(0, List.of(new Output(result::out), new Output(result::err)));
      for (String line : shown) {
        if (jobs.isEmpty()) {
          expect(command, line, outputs);
        } else {
          patiently(() -> expect(command, line, outputs));
        }
      }
    }

    private void expect(String command, String line, List<Output> outputs) {
      assertThat(outputs.stream().anyMatch(output -> output.skipPast(line)))
          .withFailMessage("`%s` is shown to print%n%s%nbut printed%n%s", command, line, outputs)
          .isTrue();
    }

    /**
     * Bash works out Rollcall's arguments and input, so that the sandbox can run it its own way.
     */
    private Running start(String command) {
      Matcher rollcall = ROLLCALL.matcher(command);
      if (!rollcall.find()) {
        return user.startProgram("bash", "-c", "(exit " + status + "); " + command);
      }
      String report = "report() { printf '%s\\0' \"$@\"; cat; }\n";
      String[] words =
          user.shell(report + rollcall.replaceFirst("$1report ")).exited(0).out().split("\0", -1);
      Running running = user.start(Arrays.copyOf(words, words.length - 1));
      try (OutputStream stdin = running.stdin()) {
        stdin.write(words[words.length - 1].getBytes(UTF_8));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return running;
    }
  }

  private static void patiently(ThrowingRunnable assertion) {
    await()
        .atMost(Running.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(assertion);
  }

  /** One stream of a command, and how far it has been checked. */
  private final class Output {
    private final Supplier<String> text;
    private int checked;

    Output(Supplier<String> text) {
      this.text = text;
    }

    boolean skipPast(String shown) {
      List<String> lines = text.get().lines().toList();
      for (int i = checked; i < lines.size(); i++) {
        if (matches(shown, lines.get(i))) {
          checked = i + 1;
          return true;
        }
      }
      return false;
    }

    @Override
    public String toString() {
      return text.get();
    }
  }
}
