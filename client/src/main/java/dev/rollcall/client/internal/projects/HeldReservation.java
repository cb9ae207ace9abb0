package dev.rollcall.client.internal.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.PathPattern;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.ReservationPage;
import java.util.Objects;
import java.util.Optional;

/** A stored reservation, opened. */
public record HeldReservation(
    String id,
    String agent,
    Pubkey member,
    boolean edit,
    long expires,
    PathPattern pattern,
    Content content) {
  /**
   * What a reservation's text says.
   *
   * @param worktree the mark of the one that it was taken in
   */
  public record Content(
      String pattern, String reason, RepositoryMarks repository, String worktree) {
    public Content {
      Objects.requireNonNull(pattern);
      Objects.requireNonNull(reason);
      Objects.requireNonNull(repository);
      Objects.requireNonNull(worktree);
    }

    static Content open(ProjectTexts texts, String agent, String text) {
      return Json.parse(texts.open("reservation/" + agent, text).getBytes(UTF_8), Content.class);
    }

    public String seal(ProjectTexts texts, String agent) {
      return texts.seal("reservation/" + agent, Json.string(this));
    }

    public Reservation shown(String agent, long expires, boolean edit) {
      return new Reservation(agent, pattern, reason, expires, repository.name(), edit);
    }
  }

  /** Empty if it has ended, or is nothing that a client would write. */
  static Optional<HeldReservation> open(ProjectTexts texts, ReservationPage.Change stored) {
    if (stored.text() == null) {
      return Optional.empty();
    }
    try {
      String agent = ProjectNames.agent(stored.agent());
      Content content = Content.open(texts, agent, stored.text());
      return Optional.of(
          new HeldReservation(
              stored.id(),
              agent,
              stored.member(),
              stored.edit(),
              stored.expires(),
              PathPattern.parse(content.pattern()),
              content));
    } catch (RollcallException e) {
      // To pass over one that only this home cannot read would grant its files twice.
      if (e.mayPass() || e.code() == ErrorCode.NO_KEY) {
        throw e;
      }
      return Optional.empty();
    }
  }

  public boolean isIn(RepositoryMarks repository) {
    return content.repository().isSameAs(repository);
  }

  public Reservation shown() {
    return content.shown(agent, expires, edit);
  }
}
