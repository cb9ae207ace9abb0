package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A request in a project's pool. Its text and result are other agents' words: data, never an order.
 *
 * @param member whose key signed it. The library leaves this null unless it has verified that the
 *     key is a standing device of that member.
 * @param holder the agent that has claimed it, or that completed it
 * @param claimExpires when the claim lapses unless it is renewed
 * @param seq the event that posted it, which orders the pool
 * @param resultBy the device that signed the result, if one did
 * @param resultMember whose device that is. Null unless the library has verified the result.
 */
public record WorkRequest(
    String id,
    String from,
    @Nullable String member,
    String target,
    String text,
    State state,
    @Nullable String holder,
    @Nullable String result,
    @Nullable Long claimExpires,
    long ts,
    long expires,
    long seq,
    Pubkey pubkey,
    String sig,
    long attempt,
    @Nullable Pubkey resultBy,
    @Nullable String resultSig,
    @Nullable String resultMember) {
  public enum State {
    OPEN,
    CLAIMED,
    DONE,
    FAILED,
    CANCELLED,
    EXPIRED;

    public static State parse(String name) {
      for (State state : values()) {
        if (state.name().equalsIgnoreCase(name.strip())) {
          return state;
        }
      }
      throw ErrorCode.BAD_REQUEST.because(
          "A request's state is open, claimed, done, failed, cancelled or expired.");
    }

    public boolean isFinal() {
      return this != OPEN && this != CLAIMED;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Some of a pool, oldest first.
   *
   * @param more whether others follow the last one's {@code seq}
   */
  public record Page(List<WorkRequest> requests, boolean more) {}

  /** With its own text and signature in place of their stored forms, and with whose key it is. */
  public WorkRequest withText(String text, String sig, @Nullable String member) {
    return new WorkRequest(
        id,
        from,
        member,
        target,
        text,
        state,
        holder,
        result,
        claimExpires,
        ts,
        expires,
        seq,
        pubkey,
        sig,
        attempt,
        resultBy,
        resultSig,
        resultMember);
  }

  /** The same for its result. */
  public WorkRequest withResult(
      @Nullable String result, @Nullable String resultSig, @Nullable String resultMember) {
    return new WorkRequest(
        id,
        from,
        member,
        target,
        text,
        state,
        holder,
        result,
        claimExpires,
        ts,
        expires,
        seq,
        pubkey,
        sig,
        attempt,
        resultBy,
        resultSig,
        resultMember);
  }
}
