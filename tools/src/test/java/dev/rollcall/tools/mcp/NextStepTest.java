package dev.rollcall.tools.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Reads every error in the source of all modules, and holds it to a step that its reader can take.
 */
class NextStepTest {
  private static final Pattern THROWN = Pattern.compile("ErrorCode\\.(\\w+)\\s*\\.because\\(");
  private static final Pattern TOKEN = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"|'.'|[()]|\\w+");
  private static final Pattern STEP =
      Pattern.compile(
          "`rollcall |needs mending|(^|[.:;,X] |, (or|and|so) )(?i:add|ask|attach|call|cancel|check|choose|claim|close|convert|copy|deal|declare|delete|dial|end|give|have|invite|join|leave|let|log|look|make|mend|move|name|open|pack|pair|pass|post|put|read|remove|replace|restore|resume|run|save|say|seal|send|set|shorten|split|start|stop|take|tell|try|unset|upgrade|upload|use|wait|work|write)\\b");

  /** For bad input, the form that it should have is the next step. */
  private static final Pattern FORM =
      Pattern.compile(
          "\\b(must|at most|looks like|starts with|takes|needs|may have|[Ee]xpected|given twice)\\b|^(An?|Chunks) [^.]*?\\b(is|are|has|goes to) (?!no)");

  private static final Set<String> BAD_INPUT =
      Set.of(
          "BAD_REQUEST",
          "BAD_KEY",
          "BAD_ADDRESS",
          "BAD_NAME",
          "BAD_URL",
          "BAD_FILE",
          "TOO_DEEP",
          "TOO_LARGE",
          "TOO_SLOW");

  /** What the code calls words that it computes, and that this test cannot read. */
  private static final Pattern COMPUTED =
      Pattern.compile(
          "\\b(advice|remedy)\\b|^\\s*(rule|expected|unknown)\\b|reason\\(new File|\"Invalid JSON\" \\+");

  private static final List<Written> ERRORS = new ArrayList<>();

  /** One place that throws. In its words, X stands for whatever is not a literal. */
  private record Written(String file, ErrorCode code, String words, boolean computed) {
    boolean namesAStep() {
      return computed
          || Audience.usualStep(code) != null
          || STEP.matcher(words).find()
          || (BAD_INPUT.contains(code.name()) && FORM.matcher(words).find());
    }
  }

  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  @BeforeAll
  static void readTheSource() throws IOException {
    for (String module : List.of("protocol", "broker", "client", "tools")) {
      int before = ERRORS.size();
      try (Stream<Path> files = Files.walk(Checkout.PROJECT.resolve(module + "/src/main/java"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          ERRORS.addAll(errorsIn(file.getFileName().toString(), Files.readString(file)));
        }
      }
      assertThat(ERRORS.size() - before).as(module).isGreaterThan(40);
    }
  }

  @Test
  void everyErrorNamesANextStep() {
    assertThat(ERRORS).filteredOn(error -> !error.namesAStep()).isEmpty();
    assertThat(ERRORS).filteredOn(Written::computed).hasSizeLessThan(20);
  }

  @Test
  void anErrorWithNoStepIsFound() {
    String source =
        """
        ErrorCode.NOT_ALLOWED.because("Only an admin (of " + name() + ") may do that.");
        ErrorCode.BAD_REQUEST.because("The text is empty.");
        ErrorCode.BAD_REQUEST.because("A text has no end.");
        ErrorCode.NOT_ALLOWED.because("Only an admin (of " + name() + ") may. " + "Ask one.");
        """;
    assertThat(errorsIn("", source))
        .map(Written::namesAStep)
        .containsExactly(false, false, false, true);
  }

  @Test
  void everyCommandThatAnErrorNamesExistsWithItsOptions() {
    User user = sandbox.user("reader");
    List<String> commands =
        Stream.concat(
                ERRORS.stream()
                    .map(error -> Audience.PERSON.explain(error.code().because(error.words())))
                    .flatMap(words -> find("`rollcall ([^`]+)`", words)),
                Audience.JAVA.equivalents().keySet().stream())
            .distinct()
            .toList();
    assertThat(commands).hasSizeGreaterThan(50);
    for (String command : commands) {
      String name =
          find("^((?:(?:project|device|access|pair|peer|bot) )?[a-z-]+)", command)
              .findFirst()
              .orElseThrow();
      assertThat(user.ok((name + " --help").split(" ")).out())
          .contains(
              Stream.concat(Stream.of("Usage: rollcall " + name), find("(--[a-z-]+)", command))
                  .toList());
    }
  }

  @Test
  void aModelIsToldTheCauseAndNoCommandOrOption() {
    for (Written error : ERRORS) {
      String told = ToolWords.explain(error.code().because(error.words()));
      assertThat(told).as(error.file()).doesNotContainPattern("rollcall [a-z]| --[a-z]");
    }
    assertThat(
            ToolWords.explain(
                ErrorCode.CHAIN_CHANGED.because(
                    "It changed. Ask why, and then run `rollcall project trust shop`.")))
        .isEqualTo(
            "CHAIN_CHANGED: It changed. Ask why. Tell the user. Their next step, not yours, is Rollcall's command \"project trust\".");
  }

  @Test
  void everyEquivalentExists() throws IOException {
    McpHost host = McpHost.plain(sandbox.user("model"));
    assertThat(host.request("tools/list", Map.of()).findValuesAsText("name"))
        .containsAll(Audience.MODEL.equivalents().values());
    host.hangUp();
    for (String method : Audience.JAVA.equivalents().values()) {
      String[] parts = method.split("\\.", 2);
      assertThat(
              Stream.of("", "projects.", "person.")
                  .flatMap(in -> methodsOf("dev.rollcall.client." + in + parts[0])))
          .as(method)
          .contains(parts[1]);
    }
  }

  @Test
  void oneFailureIsWordedForEachAudience() {
    RollcallException taken = ErrorCode.ALREADY_CLAIMED.because("It is taken.");
    assertThat(Audience.PERSON.explain(taken))
        .isEqualTo("It is taken. Run `rollcall requests` to see what is open.");
    assertThat(ToolWords.explain(taken))
        .isEqualTo("ALREADY_CLAIMED: It is taken. Call board to see what is open.");
    assertThat(taken.toString())
        .endsWith("It is taken. Call Board.forEachRequest to see what is open.");
  }

  @Test
  void aNoticeHasShortIdsUnlessTheyStartAlike() {
    String one = "0123456789abcdef0123456789abcdef";
    String alike = "01234567" + "0".repeat(24);
    assertThat(Audience.PERSON.notice("Request " + one + ": rollcall resend " + one + "\n> " + one))
        .isEqualTo("Request 01234567: rollcall resend 01234567\n> " + one);
    assertThat(Audience.PERSON.notice(one + " comes after " + alike)).contains(one, alike);
  }

  @Test
  void errorsUseOneWordForOneThing() {
    assertThat(ERRORS)
        .map(Written::words)
        .filteredOn(
            Pattern.compile(
                    "(?i)\\b(tasks?|jobs?|contacts?|invitations?|direct messages?|this line|rouse)\\b")
                .asPredicate())
        .isEmpty();
  }

  private static List<Written> errorsIn(String file, String source) {
    List<Written> found = new ArrayList<>();
    for (MatchResult thrown : THROWN.matcher(source).results().toList()) {
      StringBuilder words = new StringBuilder();
      Matcher token = TOKEN.matcher(source).region(thrown.end(), source.length());
      for (int depth = 1; depth > 0 && token.find(); ) {
        if (token.group(1) != null) {
          words.append(token.group(1).replace("\\\"", "\"").replaceAll("%(\\d\\$)?[sd]", "X"));
        } else if (token.group().equals("(") || token.group().equals(")")) {
          depth += token.group().equals("(") ? 1 : -1;
        } else if (!words.toString().endsWith("X")) {
          words.append('X');
        }
      }
      boolean computed = COMPUTED.matcher(source.substring(thrown.end(), token.start())).find();
      found.add(new Written(file, ErrorCode.valueOf(thrown.group(1)), words.toString(), computed));
    }
    return found;
  }

  private static Stream<String> methodsOf(String type) {
    try {
      return Arrays.stream(Class.forName(type).getMethods()).map(Method::getName);
    } catch (ClassNotFoundException inAnotherPackage) {
      return Stream.empty();
    }
  }

  private static Stream<String> find(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1));
  }
}
