package dev.rollcall.tools.cli;

import java.util.List;

/** A command whose everyday form has no options of its own, and is spared Picocli's start-up. */
public interface Shortcut extends Action {
  /** Fills in the positional arguments as Picocli would, or returns false to leave it to that. */
  default boolean take(List<String> words) {
    return words.isEmpty();
  }
}
