package dev.rollcall.protocol.swarm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.identity.GroupKey;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host reports of its agent.
 *
 * @param prompt for {@link Kind#INPUT}: what is asked
 * @param forMs for {@link Kind#WAITING}, {@link Kind#CLEANUP} and {@link Kind#QUESTION}: how long
 *     it lasts; 0 ends it
 */
public record Activity(Kind kind, @Nullable String prompt, long forMs) {
  public static final int PROMPT_CHARACTERS = 200;
  public static final Duration LONGEST_HOLD = Duration.ofDays(1);

  public enum Kind {
    ACTIVE,
    TURN,
    OPERATOR_PROMPT,
    INPUT,
    IDLE,
    WAITING,
    CLEANUP,
    QUESTION
  }

  /** Working, until it reports otherwise or goes into {@code wait}. */
  public static Activity active() {
    return new Activity(Kind.ACTIVE, null, 0);
  }

  /** A turn or a tool call runs. Only {@link #idle} ends it: a {@code wait} inside it does not. */
  public static Activity turn() {
    return new Activity(Kind.TURN, null, 0);
  }

  /** A turn that a person started by typing, rather than a wake. */
  public static Activity operatorPrompt() {
    return new Activity(Kind.OPERATOR_PROMPT, null, 0);
  }

  /** The host is asking a person something. Members can read the start of it. */
  public static Activity input(String prompt) {
    return new Activity(Kind.INPUT, shorten(prompt.strip()), 0);
  }

  /** The turn finished. */
  public static Activity idle() {
    return new Activity(Kind.IDLE, null, 0);
  }

  /** Waiting for something outside the project, such as a build. */
  public static Activity waiting(Duration atMost) {
    return new Activity(Kind.WAITING, null, atMost.toMillis());
  }

  /** The agent owns a clean-up, and must not be retired before it is done. */
  public static Activity cleanup(Duration atMost) {
    return new Activity(Kind.CLEANUP, null, atMost.toMillis());
  }

  /** Waiting for its person's answer. It counts as a wait, but leaves a declared one as it is. */
  public static Activity question(Duration atMost) {
    return new Activity(Kind.QUESTION, null, atMost.toMillis());
  }

  public static Activity fromJson(JsonNode json) {
    String word = Json.text(json, "kind");
    Kind kind =
        Stream.of(Kind.values())
            .filter(known -> known.name().equalsIgnoreCase(word))
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorCode.BAD_REQUEST.because(
                        "\"kind\" must be one of "
                            + List.of(Kind.values()).toString().toLowerCase(Locale.ROOT)
                            + "."));
    return new Activity(kind, Json.optionalText(json, "prompt"), Json.integer(json, "for_ms", 0))
        .checked();
  }

  /** Refuses one that is incomplete or past a limit. */
  public Activity checked() {

    if (kind == Kind.INPUT && (prompt == null || prompt.isBlank())) {
      throw ErrorCode.BAD_REQUEST.because("Say what the prompt asks.");
    }
    if (forMs < 0 || forMs > LONGEST_HOLD.toMillis()) {
      throw ErrorCode.BAD_REQUEST.because(
          "A wait or a clean-up lasts 24 hours at most. Declare it again when that runs out.");
    }
    return kind == Kind.INPUT && prompt != null ? input(prompt) : this;
  }

  // The hash tells long prompts apart that begin alike.
  private static String shorten(String prompt) {
    if (prompt.codePointCount(0, prompt.length()) <= PROMPT_CHARACTERS
        || GroupKey.isSealedWithin(prompt, 4 * PROMPT_CHARACTERS)) {
      return prompt;
    }
    String ending = "… #%08x".formatted(prompt.hashCode());
    return prompt.substring(0, prompt.offsetByCodePoints(0, PROMPT_CHARACTERS - ending.length()))
        + ending;
  }
}
