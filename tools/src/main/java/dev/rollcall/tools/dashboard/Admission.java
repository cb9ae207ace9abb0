package dev.rollcall.tools.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Who may use the page. A link holds a token that a browser trades, once, for the key that every
 * call needs. So a link is worth nothing by the time that a history or a process list shows it.
 */
final class Admission {
  private static final SecureRandom RANDOM = new SecureRandom();

  private final String key = secret();
  private final Map<String, Runnable> unused = new ConcurrentHashMap<>();

  String issue(Runnable whenUsed) {
    String token = secret();
    unused.put(token, whenUsed);
    return token;
  }

  /** Spends a token, and returns the key. */
  String enter(String token) {
    Runnable whenUsed =
        unused.keySet().stream()
            .filter(issued -> same(issued, token))
            .findAny()
            .map(unused::remove)
            .orElseThrow(Admission::refusal);
    whenUsed.run();
    return key;
  }

  void require(@Nullable String authorization) {
    if (authorization == null || !same("Bearer " + key, authorization)) {
      throw refusal();
    }
  }

  private static RollcallException refusal() {
    return ErrorCode.LOGIN_REQUIRED.because(
        "Open the newest link that `rollcall dashboard` printed. Each link works once.");
  }

  private static boolean same(String secret, String given) {
    return MessageDigest.isEqual(secret.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  private static String secret() {
    byte[] bytes = new byte[16];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
