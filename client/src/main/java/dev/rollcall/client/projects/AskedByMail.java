package dev.rollcall.client.projects;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Handover;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Message;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.Objects;
import java.util.Optional;

/** A question to a peer or an agent, whose reply is the answer. */
final class AskedByMail implements Asked {
  private final Rollcall session;
  private final Identities identities;
  private final Sent sent;
  private Status reached = Status.PENDING;

  AskedByMail(Rollcall session, Question question, Runnable news) {
    this.session = session;
    ProjectsClient client = OpenSession.projectsOf(session);
    identities = client.members().identities();
    Draft draft =
        Draft.of(question.target(), question.text())
            .withTtl(question.ttl())
            .attaching(question.files());
    if (draft.to() instanceof Recipient.ToPeer peer
        && Pubkey.isKey(Naming.fold(peer.name()))
        && client
            .members()
            .contacts()
            .peerName(client.members().contacts().resolve(peer.name()))
            .isEmpty()) {
      throw ErrorCode.UNKNOWN_PEER.because(
          "That key is not a peer, so its answer would be rejected. Pair first.");
    }
    sent = OpenSession.senderOf(session).ask(draft);
    client.self().mailStored.listen(news);
    client.background().keepMailMoving();
  }

  @Override
  public String id() {
    return sent.id();
  }

  @Override
  public Optional<Answer> look() {
    try (Handover taken = session.take(this::answers)) {
      Optional<Answer> answer =
          taken.messages().stream()
              .findFirst()
              .map(
                  reply ->
                      new Answer(
                          id(), reply.peer(), reply.text(), reply.attachments(), reply.id()));
      if (answer.isPresent()) {
        taken.confirm();
        return answer;
      }
    }
    Mail question = session.status(id());
    reached = question.status();
    if (reached == Status.REJECTED) {
      throw ErrorCode.ASK_FAILED.because(
          "The question was rejected: "
              + Json.string(Objects.toString(question.reason(), ""))
              + ".");
    }
    return Optional.empty();
  }

  @Override
  public Optional<Answer> withdraw() {
    // After a sleep, the answer may wait at the relay.
    session.fetch();
    Optional<Answer> late = look();
    if (late.isEmpty()) {
      OpenSession.senderOf(session).withdraw(id());
    }
    return late;
  }

  @Override
  public String progress() {
    return switch (reached) {
      case PENDING -> "No relay had taken it.";
      case READ -> "It had been read.";
      default -> "No word came that it was read.";
    };
  }

  private boolean answers(Message message) {
    return message.kind() == Message.Kind.TEXT
        && (message.inReplyTo() == null || message.inReplyTo().equals(id()))
        && identities
            .identityOf(message.from().pubkey())
            .equals(identities.identityOf(sent.to().pubkey()));
  }
}
