package dev.rollcall.tools;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.testing.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's links and lists agree with the files and the code. */
class ManualTest {
  private static final Path README = Checkout.PROJECT.resolve("README.md");
  private static final Path DOCS = Checkout.PROJECT.resolve("docs");

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<Path> pages = new ArrayList<>(pages());
    pages.add(README);
    for (Path page : pages) {
      for (MatchResult link : find("\\]\\((?!https?:)([^)#]*)#?([^)]*)\\)", prose(page))) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("a link in %s", page).exists();
        if (!link.group(2).isEmpty()) {
          assertThat(anchors(target)).as("a link in %s", page).contains(link.group(2));
        }
      }
    }
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    String index = prose(README).split("\n## Docs\n", 2)[1];
    assertThat(firstGroups("\\]\\(docs/([^)]*)\\)", index).map(DOCS::resolve))
        .containsExactlyInAnyOrderElementsOf(pages());
  }

  @Test
  void everyErrorCodeIsListedWithItsStatus() throws IOException {
    Map<String, Integer> listed = new HashMap<>();
    for (MatchResult row : find("^\\| (\\d{3}) \\|([^|]*)", prose(DOCS.resolve("protocol.md")))) {
      firstGroups("`(\\w+)`", row.group(2))
          .forEach(code -> listed.put(code, Integer.valueOf(row.group(1))));
    }
    assertThat(listed)
        .isEqualTo(Stream.of(ErrorCode.values()).collect(toMap(Enum::name, ErrorCode::httpStatus)));
  }

  @Test
  void everyCommandIsListed() throws IOException {
    String index = prose(DOCS.resolve("cli.md")).split("\n## ", 2)[0];
    assertThat(firstGroups("`([a-z-]+)`", index))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Commands.values()).map(Commands::word).toList());
  }

  private static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.walk(DOCS)) {
      return files.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  /** As GitHub makes them from headings. */
  private static Stream<String> anchors(Path page) throws IOException {
    return firstGroups("^#+ (.*)", prose(page))
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'));
  }

  private static String prose(Path page) throws IOException {
    return Files.readString(page).replaceAll("(?s)```.*?```", "");
  }

  private static Stream<String> firstGroups(String regex, String text) {
    return find(regex, text).stream().map(match -> match.group(1));
  }

  private static List<MatchResult> find(String regex, String text) {
    return Pattern.compile(regex, Pattern.MULTILINE).matcher(text).results().toList();
  }
}
