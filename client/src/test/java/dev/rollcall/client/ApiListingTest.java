package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * {@code api.txt} lists the API, so that no change to it goes unseen. {@code -DupdateApi} rewrites
 * it.
 */
class ApiListingTest {
  private static final Path LISTING = Path.of("api.txt");
  private static final Path SOURCES = Path.of("src/main/java");
  private static final Pattern EXPORT = Pattern.compile("exports ([\\w.]+);");
  private static final Pattern NOISE =
      Pattern.compile("\\b(public|abstract|final) |\\b([a-z]+\\.)+(?=[A-Z])");

  @Test
  void theListingIsWhatTheModuleExports() throws Exception {
    List<String> lines = new ArrayList<>();
    Matcher exported = EXPORT.matcher(Files.readString(SOURCES.resolve("module-info.java")));
    while (exported.find()) {
      String name = exported.group(1);
      String[] files =
          SOURCES
              .resolve(name.replace('.', '/'))
              .toFile()
              .list((folder, file) -> file.matches("\\w+\\.java"));
      for (String file : new TreeSet<>(List.of(files))) {
        describe(Class.forName(name + "." + file.replace(".java", "")), lines);
      }
    }
    if (Boolean.getBoolean("updateApi")) {
      Files.write(LISTING, lines);
    }

    assertThat(Files.readAllLines(LISTING))
        .isEqualTo(lines)
        .contains("  static RollcallBuilder builder()");
  }

  private static void describe(Class<?> type, List<String> lines) {
    if (!Modifier.isPublic(type.getModifiers())) {
      return;
    }
    lines.add(type.getName());
    Stream.of(
            Stream.of(type.getDeclaredFields()).map(field -> field.toGenericString()),
            Stream.of(type.getDeclaredConstructors()).map(made -> made.toGenericString()),
            Stream.of(type.getDeclaredMethods()).map(method -> method.toGenericString()))
        .flatMap(Stream::sorted)
        .filter(
            member ->
                member.startsWith("public ")
                    && !member.matches(".*\\.(equals|hashCode|toString)\\(.*"))
        .map(
            member -> "  " + NOISE.matcher(member.replace(type.getName() + ".", "")).replaceAll(""))
        .forEach(lines::add);
    Stream.of(type.getDeclaredClasses())
        .sorted(Comparator.comparing(Class::getName))
        .forEach(nested -> describe(nested, lines));
  }
}
