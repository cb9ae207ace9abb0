package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.Joining;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads what several routes take. */
final class Inputs {

  private Inputs() {}

  /** An event's number from the query, or {@code otherwise} if it has none. */
  static long seq(Request request, String name, long otherwise) {
    return Objects.requireNonNullElse(seq(request.query(name), name), otherwise);
  }

  /** An event's number, from a query or a header. */
  static @Nullable Long seq(@Nullable String text, String name) {
    if (text == null || text.isBlank()) {
      return null;
    }
    if (!text.strip().matches("[0-9]{1,18}")) {
      throw ErrorCode.BAD_REQUEST.because(name + " must be an event's number.");
    }
    return Long.valueOf(text.strip());
  }

  /** The caller's token for a code host, if the body has one. */
  static @Nullable String repoToken(Request request, JsonNode json) {
    String token = Json.optionalText(json, "repo_token");
    if (token != null && !request.isTls() && !request.isLoopback()) {
      throw ErrorCode.BAD_REQUEST.because(
          "A code host's token is taken only over TLS or loopback. Replace the token, since it travelled in the clear.");
    }
    return token == null ? null : Joining.checkedToken(token);
  }

  /** A signature, plain or sealed, which is not checked here. */
  static String signature(JsonNode json, String field) {
    String sig = Json.text(json, field);
    if (!Hex.isLowercase(sig, SignedForm.SIGNATURE_DIGITS)
        && !GroupKey.isSealedWithin(sig, SignedForm.SIGNATURE_DIGITS)) {
      throw ErrorCode.BAD_SIGNATURE.because("\"" + field + "\" is no signature.");
    }
    return sig;
  }

  /** A field that names one of an enum's constants, in any letter case. */
  static <E extends Enum<E>> E choice(JsonNode json, String field, Class<E> type) {
    String word = json.path(field).asText().strip();
    List<E> choices = List.of(type.getEnumConstants());
    return choices.stream()
        .filter(choice -> choice.name().equalsIgnoreCase(word))
        .findFirst()
        .orElseThrow(
            () ->
                ErrorCode.BAD_REQUEST.because(
                    "\""
                        + field
                        + "\" must be one of "
                        + choices.toString().toLowerCase(Locale.ROOT)
                        + "."));
  }
}
