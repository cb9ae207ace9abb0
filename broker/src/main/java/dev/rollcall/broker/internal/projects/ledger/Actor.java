package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.SQLException;

/**
 * Who broadcasts, or posts, cancels or reassigns a request: an agent, or a member who has not
 * joined.
 *
 * @param name the agent's, or {@code @MEMBER}
 * @param mailbox the agent's. A member's is {@code @KEY}, where no notice goes.
 */
public record Actor(StoredMember member, String name, String mailbox) {
  public static Actor of(StoredMember owner, StoredAgent agent) {
    return new Actor(owner, agent.name(), agent.mailbox());
  }

  public static Actor of(StoredMember member) {
    return new Actor(
        member, ProjectNames.memberTarget(member.member().name()), "@" + member.member().pubkey());
  }

  public StoredProject project() {
    return member.project();
  }

  Pubkey identity() {
    return member.member().pubkey();
  }

  /** Refuses a signed text that does not name this project, this actor and one of its devices. */
  void requireNamedBy(Tx tx, String project, String from, Pubkey device) throws SQLException {
    if (!project.equals(project().isSealed() ? project().id() : project().name())
        || !from.equals(name)
        || !tx.identityOf(device).equals(identity())) {
      throw ErrorCode.WRONG_KEY.because(
          "A request or a broadcast names the project, the agent or @MEMBER, and the key of whoever posts it.");
    }
  }

  /** A member and their agents stand for each other. Two agents do not. */
  void requireAuthorOrAdmin(String author, Pubkey authorsMember, String toDoWhat) {
    boolean eitherIsTheMember = mailbox.startsWith("@") || author.startsWith("@");
    if (!author.equals(mailbox) && !(eitherIsTheMember && authorsMember.equals(identity()))) {
      member.requireAdmin(toDoWhat);
    }
  }

  void requireAuthorOrAdmin(StoredRequest request, String verb) {
    requireAuthorOrAdmin(request.author(), request.member(), verb + " another's request");
  }
}
