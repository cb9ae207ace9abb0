package dev.rollcall.client.projects;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.person.Items;
import dev.rollcall.client.internal.person.PersonClient;
import dev.rollcall.client.internal.person.QuestionHold;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A question to the person, who answers on any of their devices. */
final class AskedOfPerson implements Asked {
  private final Rollcall session;
  private final ProjectsClient client;
  private final Items items;
  private final QuestionHold hold;
  private final @Nullable SavedHandle agent;
  private final String id;

  /**
   * @param caller the session on whose behalf it is asked; its agent keeps its claims meanwhile
   */
  AskedOfPerson(Rollcall session, Rollcall caller, Question question, Runnable news) {
    if (!question.files().isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because(
          "A question to the person takes no files. Send them to self#person.");
    }
    this.session = session;
    client = OpenSession.projectsOf(session);
    PersonClient person = OpenSession.personOf(session);
    items = person.items();
    hold = new QuestionHold(client.link());
    agent = OpenSession.projectsOf(caller).link().handle().orElse(null);
    id =
        items.raise(
            Attention.Kind.QUESTION,
            OpenSession.personOf(caller).askerName(),
            session.address(),
            question.text(),
            question.options(),
            question.ttl().toMillis());
    client.self().mailStored.listen(news);
    client.background().keepMailMoving();
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public Optional<Answer> look() {
    hold.follow(agent, client.self().now());
    try (Handover taken = session.take(Items::isAnswer)) {
      Optional<Answer> answer = taken.messages().stream().findFirst().map(this::answerIn);
      taken.confirm();
      return answer;
    }
  }

  @Override
  public Optional<Answer> withdraw() {
    // After a sleep, the answer may wait at the relay.
    session.fetch();
    return items.end(id) ? Optional.empty() : look();
  }

  @Override
  public String progress() {
    return "Your person was asked.";
  }

  @Override
  public void close() {
    hold.follow(null, client.self().now());
  }

  /** Its first line is the label. */
  private Answer answerIn(Message message) {
    return new Answer(id, Question.HUMAN, message.text().split("\n", 2)[1], List.of(), null);
  }
}
