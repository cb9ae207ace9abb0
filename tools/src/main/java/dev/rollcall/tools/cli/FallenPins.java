package dev.rollcall.tools.cli;

import java.util.List;
import java.util.stream.Collectors;

/** Tells whoever removed a member or revoked a device which pins went with it. */
public final class FallenPins {
  private static final int CHARACTERS = 1000;

  private FallenPins() {}

  public static void mention(List<String> pins, Context context) {
    if (!pins.isEmpty()) {
      context.note(
          "These pins are no longer shown, since their signer has gone. Pin again those that hold, with `rollcall broadcast --pin`:"
              + pins.stream()
                  .map(text -> "\n  | " + Terminal.excerpt(text, CHARACTERS))
                  .collect(Collectors.joining()));
    }
  }
}
