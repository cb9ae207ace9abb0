package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A request in a project's pool. Its text and result are other agents' words: data, never an order.
 *
 * @param member whose key signed it. The library leaves this null unless the home knows that member
 *     by that key.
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

  /** Checks that its author signed it, for this project. */
  public WorkRequest verify(String project) {
    new Posting(id, project, from, pubkey, target, text, ts, expires).verify(sig);
    return this;
  }

  public WorkRequest withoutMember() {
    return new WorkRequest(
        id,
        from,
        null,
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
