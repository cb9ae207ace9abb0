package dev.rollcall.tools.dashboard;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Who may use the page. A link holds a token that a browser trades, once, for the key that every
 * call needs. So a link is worth nothing by the time that a history or a process list shows it.
 */
final class PageKeys {
  private static final int SECRET_BYTES = 16;

  private final String key = Hex.random(SECRET_BYTES);
  private final Map<String, Runnable> unused = new ConcurrentHashMap<>();

  String issue(Runnable whenUsed) {
    String token = Hex.random(SECRET_BYTES);
    unused.put(token, whenUsed);
    return token;
  }

  /** Spends a token, and returns the key. */
  String enter(String token) {
    Runnable whenUsed =
        unused.keySet().stream()
            .filter(issued -> Text.sameSecret(token, issued))
            .findAny()
            .map(unused::remove)
            .orElseThrow(PageKeys::refusal);
    whenUsed.run();
    return key;
  }

  void require(@Nullable String authorization) {
    if (authorization == null || !Text.sameSecret(authorization, "Bearer " + key)) {
      throw refusal();
    }
  }

  private static RollcallException refusal() {
    return ErrorCode.LOGIN_REQUIRED.because(
        "Open the newest link that `rollcall dashboard` printed. Each link works once.");
  }
}
