package dev.rollcall.client.internal.routing;

import dev.rollcall.client.Presence;
import dev.rollcall.client.Session;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The ten routing rules, as a pure function of what is known about one peer.
 *
 * @param peer the peer's name, for errors
 * @param listed its live and away sessions, the most recently heard first, without the asking
 *     session
 * @param refilling whether a relay started so lately that live sessions may not be listed again yet
 */
public record Routing(
    String peer, List<Session> listed, Optional<Remembered> remembered, boolean refilling) {
  /** The session whose text was last accepted. */
  public record Remembered(String sessionId, boolean saidGoodbye) {}

  /** Where a message goes, and what to tell its sender. */
  public record Route(
      String sessionId,
      Presence presence,
      @Nullable Long ageMs,
      @Nullable String liveSibling,
      @Nullable Boolean wakeable) {
    public static Route unknown(String sessionId) {
      return new Route(sessionId, Presence.UNKNOWN, null, null, null);
    }
  }

  private static final int CANDIDATES_SHOWN = 8;

  /**
   * Applies the first rule that fits.
   *
   * @param exact the session of an address or of the message that is answered
   * @param wanted the session, or prefix of one, that the sender asked for
   */
  public Route choose(@Nullable String exact, @Nullable String wanted) {
    if (exact != null) {
      return to(inFull(exact));
    }
    return to(wanted != null ? matching(wanted) : likeliest());
  }

  /** Listings shorten a UUID. Any other id may be a session's that has yet to start. */
  private String inFull(String id) {
    List<Session> meant = where(session -> session.goesBy(id));
    return meant.isEmpty() || find(id).isPresent() ? id : only(meant, "start with \"" + id + "\"");
  }

  private String matching(String wanted) {
    List<Session> matches = where(session -> session.sessionId().startsWith(wanted));
    if (find(wanted).isPresent() || Address.isForPerson(wanted)) {
      return wanted;
    }
    if (!matches.isEmpty()) {
      return only(matches, "start with \"" + wanted + "\"");
    }
    if (Address.isUuid(wanted)
        || remembered.filter(last -> last.sessionId().equals(wanted)).isPresent()) {
      return wanted;
    }
    List<Session> there = where(session -> worksIn(session, wanted));
    List<Session> live = there.stream().filter(live()::contains).toList();
    if (!there.isEmpty()) {
      return only(live.isEmpty() ? there : live, "work in \"" + wanted + "\"");
    }
    String advice = listed.isEmpty() ? "" : " Listed: " + describe(listed) + ".";
    throw ErrorCode.NO_SESSION
        .because(
            peer
                + " has no listed session \""
                + wanted
                + "\"."
                + advice
                + " To queue mail for it anyway, send to "
                + peer
                + "#"
                + wanted
                + ".")
        .with("candidates", listed);
  }

  private String likeliest() {
    if (remembered.isPresent()) {
      Remembered last = remembered.get();
      if (find(last.sessionId()).isPresent()
          || Address.isForPerson(last.sessionId())
          || (refilling && !last.saidGoodbye())
          || listed.isEmpty()) {
        return last.sessionId();
      }
    }
    List<Session> live = live();
    if (!live.isEmpty()) {
      return only(live, "are live");
    }
    if (!listed.isEmpty()) {
      return only(listed, "are away, and none is live");
    }
    throw ErrorCode.NO_SESSION
        .because(
            peer
                + " has no session to send to. Wait until one starts, or queue mail for a session by its id, as in "
                + peer
                + "#cli.")
        .with("candidates", listed);
  }

  private String only(List<Session> candidates, String what) {
    if (candidates.size() > 1) {
      throw ErrorCode.AMBIGUOUS_SESSION
          .because(
              candidates.size()
                  + " sessions of "
                  + peer
                  + " "
                  + what
                  + ": "
                  + describe(candidates)
                  + ". Name one, as in "
                  + peer
                  + "#"
                  + candidates.get(0).sessionId()
                  + ".")
          .with("candidates", candidates);
    }
    return candidates.get(0).sessionId();
  }

  private Route to(String sessionId) {
    Session target = find(sessionId).orElse(null);
    if (target == null && Address.isForPerson(sessionId)) {
      return Route.unknown(sessionId);
    }
    Presence presence = target == null ? Presence.UNLISTED : target.presence();
    List<Session> siblings = presence == Presence.LIVE ? List.of() : live();
    return new Route(
        sessionId,
        presence,
        target == null ? null : target.ageMs(),
        siblings.isEmpty() ? null : siblings.get(0).sessionId(),
        target == null ? null : target.wakeable());
  }

  private Optional<Session> find(String sessionId) {
    List<Session> found = where(session -> session.sessionId().equals(sessionId));
    return found.isEmpty() ? Optional.empty() : Optional.of(found.get(0));
  }

  private List<Session> live() {
    return where(session -> session.state() == Presence.LIVE);
  }

  private List<Session> where(Predicate<Session> test) {
    List<Session> matches = new ArrayList<>(listed);
    matches.removeIf(test.negate());
    return matches;
  }

  private static boolean worksIn(Session session, String folder) {
    return !folder.isEmpty()
        && (session.gitRoot().equals(folder)
            || session.cwd().replace('\\', '/').endsWith("/" + folder));
  }

  private static String describe(List<Session> sessions) {
    String shown =
        sessions.stream()
            .limit(CANDIDATES_SHOWN)
            .map(Session::sessionId)
            .collect(Collectors.joining(", "));
    return sessions.size() > CANDIDATES_SHOWN
        ? shown + " and " + (sessions.size() - CANDIDATES_SHOWN) + " more"
        : shown;
  }
}
