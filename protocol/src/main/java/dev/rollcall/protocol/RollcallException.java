package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A failure with a stable code for programs and a message that tells people what to change. */
public final class RollcallException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final String detail;
  private final transient Map<String, Object> extras;
  private final boolean fromRelay;

  RollcallException(ErrorCode code, String detail, @Nullable Throwable cause) {
    this(
        code, detail, Map.of(), cause, cause instanceof RollcallException inner && inner.fromRelay);
  }

  private RollcallException(
      ErrorCode code,
      String detail,
      Map<String, Object> extras,
      @Nullable Throwable cause,
      boolean fromRelay) {
    super(detail, cause);
    this.fromRelay = fromRelay;
    this.code = code;
    this.detail = detail;
    this.extras = extras;
  }

  /** Reads a problem document. A code that this release does not know becomes RELAY_REFUSED. */
  public static RollcallException fromProblem(JsonNode problem) {
    String name = problem.path("code").asText();
    String detail = problem.path("detail").asText(problem.path("title").asText(name));
    for (ErrorCode code : ErrorCode.values()) {
      if (code.name().equals(name)) {
        return new RollcallException(code, detail, flagsIn(problem), null, true);
      }
    }
    return new RollcallException(
        ErrorCode.RELAY_REFUSED, name + ": " + detail, Map.of(), null, true);
  }

  private static Map<String, Object> flagsIn(JsonNode problem) {
    return problem
        .propertyStream()
        .filter(member -> member.getValue().booleanValue())
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, member -> true));
  }

  public ErrorCode code() {
    return code;
  }

  /** Whether trying again, with nothing changed by the caller, may succeed. */
  public boolean mayPass() {
    return switch (code) {
      case RELAY_UNREACHABLE, NOT_A_RELAY, BUSY, STORAGE_FAILED, STORAGE_FULL, TOO_SLOW, LOCKED ->
          true;
      default -> false;
    };
  }

  /** Whether what was posted may be stored all the same. */
  public boolean mayHaveLanded() {
    return code == ErrorCode.RELAY_UNREACHABLE
        || code == ErrorCode.NOT_A_RELAY
        || code == ErrorCode.STORAGE_FAILED;
  }

  @Override
  public String getMessage() {
    return detail;
  }

  /** Whether a relay chose words of the message, here or in a failure that this one wraps. */
  public boolean isFromRelay() {
    return fromRelay;
  }

  /** The message for a notice, where a relay's words must not pass for Rollcall's own. */
  public String quotedMessage() {
    return fromRelay ? "The relay says " + Json.string(Text.excerpt(detail, 500)) + "." : detail;
  }

  /** The cause and the next step, in the library's terms. Stack traces and logs show this. */
  @Override
  public String getLocalizedMessage() {
    return Audience.JAVA.explain(this);
  }

  /** Further members of the problem document, such as a routing error's {@code candidates}. */
  public Map<String, Object> extras() {
    return extras;
  }

  /** The same failure with one more member in its problem document. */
  public RollcallException with(String name, Object value) {
    Map<String, Object> more = new LinkedHashMap<>(extras);
    more.put(name, value);
    return new RollcallException(
        code, detail, Collections.unmodifiableMap(more), getCause(), fromRelay);
  }

  /** The RFC 9457 problem document. */
  public Map<String, Object> problem() {
    Map<String, Object> problem = new LinkedHashMap<>();
    problem.put("type", "urn:rollcall:error:" + code.name());
    problem.put("title", code.title());
    problem.put("status", code.httpStatus());
    problem.put("code", code.name());
    problem.put("detail", detail);
    problem.putAll(extras);
    return problem;
  }
}
