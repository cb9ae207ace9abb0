package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.projects.Joined;
import java.util.Objects;

/** The secret that a session shows to act as an agent. Only its hash is stored. */
public record Handle(String secret) {
  public static Handle generate() {
    return new Handle(Joined.HANDLE_PREFIX + Hex.random(24));
  }

  public static boolean isBorneBy(Request request) {
    String bearer = request.bearer();
    return bearer != null && bearer.startsWith(Joined.HANDLE_PREFIX);
  }

  public static Handle of(Request request) {
    if (!isBorneBy(request)) {
      throw ErrorCode.LOGIN_REQUIRED.because(
          "Join a project, and send its handle as \"Authorization: Bearer HANDLE\".");
    }
    return new Handle(Objects.requireNonNull(request.bearer()));
  }

  public String hash() {
    return Hex.sha256(secret);
  }

  @Override
  public String toString() {
    return "a handle";
  }
}
