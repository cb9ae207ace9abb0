package dev.rollcall.tools.timing;

import java.util.List;

/** Texts of mixed scripts and sizes, the same for the same number. */
final class Prose {
  private static final List<String> WORDS =
      List.of(
          "the migration is merged, but \"checkout\" fails\n at Cart.java:42 {x} and\tbuild"
              .split(" "));
  private static final List<String> FOREIGN_WORDS =
      List.of("Größe prüfen Привет сборка 部署 已完成 テスト مرحبا Ελέγχω परीक्षण 🚀 ✓".split(" "));

  private Prose() {}

  /** From 20 to 2,000 characters, and one in a hundred up to 40,000. */
  static String message(int number) {
    return text(number, number % 100 == 99 ? 40_000 : 2000);
  }

  static String line(int number) {
    return text(number, 150);
  }

  /** Short texts are as common as they are in talk, and a third are not English alone. */
  private static String text(int number, int longest) {
    java.util.SplittableRandom random = new java.util.SplittableRandom(number);
    double length = 20 * Math.pow(longest / 20.0, random.nextDouble());
    StringBuilder text = new StringBuilder("No. " + number);
    while (text.length() < length) {
      List<String> words = number % 3 == 0 && random.nextBoolean() ? FOREIGN_WORDS : WORDS;
      text.append(' ').append(words.get(random.nextInt(words.size())));
    }
    return text.toString();
  }
}
