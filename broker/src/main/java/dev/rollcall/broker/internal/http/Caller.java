package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Who made a request.
 *
 * @param key the logged-in key, if there is one
 * @param unrestricted whether the broker is open, so that anyone may act as any key
 * @param loginHolds whether the key, and the access token under which it logged in, still stand
 */
public record Caller(
    @Nullable Pubkey key, boolean unrestricted, Admission admission, BooleanSupplier loginHolds) {
  public static Caller withoutLogin(boolean unrestricted) {
    return new Caller(null, unrestricted, Admission.NONE, () -> true);
  }

  public static RollcallException loginEnded() {
    return ErrorCode.LOGIN_REQUIRED.because(
        "This login ended with its access token or its device. Log in again.");
  }

  /** What caps count against. */
  public String account() {
    return admission.account();
  }

  /** For a request that has waited: for its body, for mail or for an event. */
  public void requireLoginHolds() {
    if (!loginHolds.getAsBoolean()) {
      throw loginEnded();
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
