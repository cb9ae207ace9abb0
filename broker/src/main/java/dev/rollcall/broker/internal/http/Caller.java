package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import org.jspecify.annotations.Nullable;

/**
 * Who made a request.
 *
 * @param key the logged-in key, if there is one
 * @param unrestricted whether the broker is open, so that anyone may act as any key
 */
public record Caller(@Nullable Pubkey key, boolean unrestricted) {
  public Pubkey requireKey() {
    if (key == null) {
      throw ErrorCode.LOGIN_REQUIRED.because(
          "POST /login, and send its token as \"Authorization: Bearer TOKEN\".");
    }
    return key;
  }

  public void requireHolderOf(Pubkey actedAs) {
    if (!unrestricted && !requireKey().equals(actedAs)) {
      throw ErrorCode.WRONG_KEY.because(
          "You are logged in as " + key + ", and cannot act as " + actedAs + ".");
    }
  }
}
