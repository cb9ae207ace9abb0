package dev.rollcall.tools.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command line of words and shared options alone, which needs no parser. */
record PlainLine(List<String> words, boolean json, @Nullable String session) {
  /** Null if anything else in it could be an option. */
  static @Nullable PlainLine of(List<String> args) {
    List<String> words = new ArrayList<>(args);
    String session = null;
    int as = words.indexOf("--as");
    if (as >= 0 && as + 1 < words.size() && !words.get(as + 1).startsWith("-")) {
      session = words.remove(as + 1);
      words.remove(as);
    }
    boolean json = words.remove("--json");
    for (String word : words) {
      if (word.startsWith("-")) {
        return null;
      }
    }
    return new PlainLine(words, json, session);
  }
}
