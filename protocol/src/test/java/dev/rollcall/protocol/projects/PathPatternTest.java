package dev.rollcall.protocol.projects;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.RollcallException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PathPatternTest {
  private static final int PATTERNS = Integer.getInteger("patterns", 300);

  private final Random random = new Random(16);

  @Test
  void coversWhatGitLists(@TempDir Path folder) throws Exception {
    Set<String> files = new TreeSet<>();
    for (String in : List.of("", "a/", "b/", "a/a/", "a/b/", "ab/a/b/", "[a]/", ".a/")) {
      Stream.of("aa", "ba", "c", "a.b", ".b", "é", "A", "1", "]", "-", "*", "[b]", "a\\", "[")
          .forEach(name -> files.add(in + name));
    }
    String[] pieces =
        "a a b c . / / / * * * ** ** **/ /** ? ?? é [ab] [!a] [^a-b] [c-a] []] [a-] [a] [b] [ ] - \\* \\ [[:upper:][:digit:]] [[:punct:]] [[:no:]] [[:a] [\\]-a] [a/]"
            .split(" ");
    List<String> patterns = patterns(pieces, 5).limit(PATTERNS).toList();
    Files.writeString(
        folder.resolve("index"),
        files.stream()
            .map(it -> "100644 " + "1".repeat(40) + "\t" + it + "\0")
            .collect(Collectors.joining()));
    Files.write(folder.resolve("patterns"), patterns);
    String script =
        """
        git init -q --object-format=sha1 . && git update-index -z --index-info <index || exit
        while IFS= read -r it; do git ls-files -z ":(glob)$it" || exit; echo; done <patterns""";
    ProcessBuilder git = new ProcessBuilder("sh", "-c", script).directory(folder.toFile());
    git.environment().keySet().retainAll(Set.of("PATH"));
    List<String> answers =
        new String(git.start().getInputStream().readAllBytes(), UTF_8).lines().toList();

    assertThat(answers).hasSameSizeAs(patterns);
    assertThat(answers).filteredOn(it -> !it.isEmpty()).hasSizeGreaterThan(PATTERNS / 10);
    for (int i = 0; i < patterns.size(); i++) {
      String text = patterns.get(i);
      PathPattern pattern = PathPattern.parse(text);
      // Reserving a folder adds its slash.
      List<String> covered =
          files.stream().filter(it -> pattern.covers(it) || it.startsWith(text + "/")).toList();
      assertThat(String.join("\0", covered))
          .as(text)
          .isEqualTo(answers.get(i).replaceFirst("\0$", ""));
      assertThat(covered)
          .as(text)
          .allMatch(
              it ->
                  it.startsWith(text + "/")
                      || (it.startsWith(pattern.start()) && it.endsWith(pattern.end())));
    }
  }

  @Test
  void twoOverlapIfBruteForceFindsAPathInBoth() {
    List<String> paths = new ArrayList<>(List.of(""));
    for (int i = 0; paths.get(i).length() < 6; i++) {
      for (char next : "ab./".toCharArray()) {
        paths.add(paths.get(i) + next);
      }
    }
    paths.removeIf(it -> !isPath(it));
    List<PathPattern> patterns =
        Stream.concat(
                patterns("a b . / * ** **/ ?".split(" "), 3)
                    .distinct()
                    .limit(Math.min(200, PATTERNS / 5)),
                Stream.of("a/", "b/", "*/", "[ab]", "[!a]"))
            .map(PathPattern::parse)
            .toList();
    List<BitSet> covered = new ArrayList<>();
    for (PathPattern pattern : patterns) {
      BitSet some = new BitSet();
      for (int i = 0; i < paths.size(); i++) {
        some.set(i, pattern.covers(paths.get(i)));
      }
      covered.add(some);
    }
    for (int i = 0; i < patterns.size(); i++) {
      for (int j = 0; j < patterns.size(); j++) {
        PathPattern one = patterns.get(i);
        PathPattern other = patterns.get(j);
        // As in Git, a pattern also matches the file that is spelled like it.
        boolean found =
            covered.get(i).intersects(covered.get(j))
                || one.covers(other.toString())
                || other.covers(one.toString());
        assertThat(one.overlaps(other)).as("%s and %s", one, other).isEqualTo(found);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "src/,src/a/b,true",
    "src,src/a,false",
    "src/*/,src/a/b/c,true",
    "app/[id]/,app/[id]/page.js,true",
    "caf\u00e9,cafe\u0301,true",
    "**/*.md,docs/,true",
    "*.md,docs/,false"
  })
  void foldersAndSpellings(String pattern, String path, boolean covered) {
    assertThat(PathPattern.parse(pattern).covers(path)).isEqualTo(covered);
  }

  @Test
  void refusesWhatLeavesTheRepositoryOrIsTooHard() {
    for (String bad :
        List.of(
            "",
            "/a",
            "../a",
            "a/../..",
            "a\nb",
            "*a".repeat(17),
            "*" + "a".repeat(256),
            "a".repeat(1025))) {
      assertThatThrownBy(() -> PathPattern.parse(bad)).isInstanceOf(RollcallException.class);
    }
    // A matcher that backtracks would never finish this.
    assertThat(PathPattern.parse("*a".repeat(16) + "b").covers("a".repeat(1000))).isFalse();
  }

  private Stream<String> patterns(String[] pieces, int longest) {
    return Stream.generate(
            () ->
                random
                    .ints(1 + random.nextInt(longest), 0, pieces.length)
                    .mapToObj(i -> pieces[i])
                    .collect(Collectors.joining()))
        .filter(PathPatternTest::isPath);
  }

  private static boolean isPath(String text) {
    return !("/" + text + "/").matches(".*/\\.{0,2}/.*");
  }
}
