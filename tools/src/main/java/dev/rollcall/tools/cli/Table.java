package dev.rollcall.tools.cli;

import java.lang.Character.UnicodeScript;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Rows in aligned columns. Each cell is made safe and kept to one line; null is an empty cell. */
public final class Table {
  private static final int GAP = 2;

  private final List<List<String>> rows = new ArrayList<>();
  private final List<Integer> widths = new ArrayList<>();

  public Table(String... headings) {
    if (headings.length > 0) {
      row((Object[]) headings);
    }
  }

  public Table row(@Nullable Object... cells) {
    List<String> row = new ArrayList<>();
    for (Object cell : cells) {
      String text = Terminal.oneLine(Objects.toString(cell, ""));
      int column = row.size();
      if (column == widths.size()) {
        widths.add(0);
      }
      widths.set(column, Math.max(widths.get(column), width(text)));
      row.add(text);
    }
    rows.add(row);
    return this;
  }

  @Override
  public String toString() {
    List<String> lines = new ArrayList<>();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        String text = row.get(column);
        line.append(text).append(" ".repeat(widths.get(column) - width(text) + GAP));
      }
      lines.add(line.toString().stripTrailing());
    }
    return String.join("\n", lines);
  }

  private static int width(String text) {
    return text.codePoints().map(Table::columns).sum();
  }

  /** Near enough to what terminals do: accents take no room, East Asian text and emoji double. */
  private static int columns(int codePoint) {
    if (codePoint < 0x300) {
      return 1;
    }
    int type = Character.getType(codePoint);
    if (type == Character.NON_SPACING_MARK || type == Character.FORMAT) {
      return 0;
    }
    return switch (UnicodeScript.of(codePoint)) {
      case HAN, HIRAGANA, KATAKANA, HANGUL -> 2;
      default -> codePoint >= 0x1f300 && codePoint <= 0x1faff ? 2 : 1;
    };
  }
}
