package dev.rollcall.tools.cli;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Ages, durations, sizes and counts, as people read and type them. */
public final class Units {
  private static final List<String> SIZES = List.of("B", "KiB", "MiB", "GiB", "TiB");

  private Units() {}

  /** A span in its largest unit, rounded down: "12 s", "4 min", "2 h", "3 days". */
  public static String age(long ms) {
    Duration age = Duration.ofMillis(Math.max(0, ms));
    if (age.toDays() >= 2) {
      return age.toDays() + " days";
    }
    if (age.toHours() >= 1) {
      return age.toHours() + " h";
    }
    return age.toMinutes() >= 1 ? age.toMinutes() + " min" : age.toSeconds() + " s";
  }

  /** "just now", or "4 min ago". */
  public static String ago(long ms) {
    return ms < 1000 ? "just now" : age(ms) + " ago";
  }

  /** "1 message", "2 messages". */
  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** "a, b and 3 more". */
  public static String firstOf(List<String> items, int most, String separator) {
    return items.size() <= most
        ? String.join(separator, items)
        : String.join(separator, items.subList(0, most))
            + " and "
            + (items.size() - most)
            + " more";
  }

  /** "512 B", "1.5 MiB". */
  public static String size(long bytes) {
    double amount = (double) bytes;
    int unit = 0;
    for (; amount >= 1024 && unit < SIZES.size() - 1; unit++) {
      amount /= 1024;
    }
    return String.format(Locale.ROOT, "%.1f", amount).replace(".0", "") + " " + SIZES.get(unit);
  }

  /** Reads "90s", "15 min", "1.5h", "1h30m" or "3d". A number needs its unit, unless it is 0. */
  public static Duration parseDuration(String text) {
    String typed = text.strip().toLowerCase(Locale.ROOT);
    if (typed.equals("0")) {
      return Duration.ZERO;
    }
    Matcher part = Pattern.compile("\\G(\\d{1,9}(?:\\.\\d+)?) *([a-z]+) *").matcher(typed);
    double ms = 0;
    while (part.find()) {
      ms += Double.parseDouble(part.group(1)) * unitMs(part.group(2), text);
      if (part.end() == typed.length()) {
        return Duration.ofMillis(Math.round(ms));
      }
    }
    throw notADuration(text);
  }

  /** Reads "4096", "512k", "1.5 GiB" or "2GB". Every unit is a power of 1024. */
  public static long parseSize(String text) {
    Matcher size =
        Pattern.compile("(\\d{1,15}(?:\\.\\d+)?) *(?:([kmgt])i?)?b?")
            .matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new UsageException("'" + text + "' is not a size such as 512KiB, 100MiB or 2GiB.");
    }
    int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
    return Math.round(Double.parseDouble(size.group(1)) * Math.pow(1024, power));
  }

  private static double unitMs(String unit, String whole) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      default -> throw notADuration(whole);
    };
  }

  private static UsageException notADuration(String text) {
    return new UsageException("'" + text + "' is not a duration such as 90s, 15m, 72h or 3d.");
  }
}
