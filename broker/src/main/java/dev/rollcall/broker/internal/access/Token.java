package dev.rollcall.broker.internal.access;

import dev.rollcall.broker.internal.http.Admission;
import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Line.Purpose;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An access token as it is stored. A person's or a bot's is a <b>grant</b>: it has a name, and
 * other tokens are made under it.
 *
 * @param id a hash of the secret
 * @param key the key of the line that carries it
 * @param holder the one key that may log in with it; null until it is used
 * @param expires when it ends if it is still unused
 * @param version counts its changes, so that word of them may come in any order
 */
public record Token(
    String id,
    Purpose purpose,
    String name,
    Origin origin,
    @Nullable ForProject project,
    Pubkey key,
    @Nullable Pubkey holder,
    long expires,
    State state,
    long version) {
  public enum State {
    OPEN,
    /** Its device is out, but those whom it let in stay. */
    DEVICE_REVOKED,
    ENDED
  }

  /**
   * Where a token stands in its chain of invites.
   *
   * @param parent the grant that it was made under; null at the top
   * @param account what its caps count against
   * @param shared as in {@link Admission}
   * @param maker the device that asked for it
   */
  public record Origin(
      @Nullable String parent, String account, @Nullable String shared, Pubkey maker, String by) {
    Origin countingFor(String other) {
      return new Origin(parent, other, shared, maker, by);
    }
  }

  /**
   * The project that a token came with.
   *
   * @param admits whether its first use makes a member, which in a sealed project only the log can
   */
  public record ForProject(String id, boolean admits) {}

  static String idOf(String secret) {
    return Hex.sha256(secret).substring(0, 32);
  }

  static boolean isGrant(Purpose purpose) {
    return purpose == Purpose.MEMBER || purpose == Purpose.BOT;
  }

  boolean isGrant() {
    return isGrant(purpose);
  }

  /** The grant under which its holder makes tokens; null for the shared token. */
  @Nullable String grant() {
    return isGrant() ? id : origin.parent;
  }

  /** Whether it is good for its holder, while the shared token has that digest. */
  boolean holds(String shared) {
    return state == State.OPEN && !wasRotatedAway(shared);
  }

  /** Whether nothing stands on it any more. */
  boolean isOver(String shared, long now) {
    return state == State.ENDED || wasRotatedAway(shared) || hasExpired(now);
  }

  /** Whether that key could be its first user. A bot's is for the bot alone. */
  boolean isOpenTo(Pubkey user) {
    return holder == null && (purpose != Purpose.BOT || key.equals(user));
  }

  boolean hasExpired(long now) {
    return holder == null && now > expires;
  }

  boolean wasRotatedAway(String shared) {
    return origin.shared != null && !shared.isEmpty() && !shared.equals(origin.shared);
  }

  Token heldBy(Pubkey user) {
    return new Token(id, purpose, name, origin, project, key, user, expires, state, version + 1);
  }

  Token in(State next) {
    return new Token(id, purpose, name, origin, project, key, holder, expires, next, version + 1);
  }

  Token from(Origin next) {
    return new Token(id, purpose, name, next, project, key, holder, expires, state, version + 1);
  }

  public Admission admission() {
    return new Admission(origin.account, id, origin.shared, false);
  }

  Grant asGrant(List<String> projects) {
    return new Grant(name, origin.by, id, purpose == Purpose.BOT, holder != null, projects);
  }
}
