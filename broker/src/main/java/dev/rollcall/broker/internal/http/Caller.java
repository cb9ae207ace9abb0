package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Who made a request.
 *
 * @param key the logged-in key, if there is one
 * @param unrestricted whether the broker is open, so that anyone may act as any key
 * @param loginHolds whether the access token is still the one under which the key logged in
 */
public record Caller(@Nullable Pubkey key, boolean unrestricted, BooleanSupplier loginHolds) {
  /** For a request that has waited: for its body, for mail or for an event. */
  public void requireLoginHolds() {
    if (!loginHolds.getAsBoolean()) {
      throw ErrorCode.LOGIN_REQUIRED.because("The access token was replaced. Log in again.");
    }
  }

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
