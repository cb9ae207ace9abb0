package dev.rollcall.broker.internal.projects.ledger;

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

  /** Whether a signed text names this project, this actor and one of its devices. */
  boolean isNamedBy(Tx tx, String project, String from, Pubkey device) throws SQLException {
    return project.equals(project().isSealed() ? project().id() : project().name())
        && from.equals(name)
        && tx.identityOf(device).equals(identity());
  }

  /** A member and their agents stand for each other. Two agents do not. */
  void requireAuthorOrAdmin(String author, Pubkey authorsMember, String deed) {
    boolean eitherIsTheMember = mailbox.startsWith("@") || author.startsWith("@");
    if (!author.equals(mailbox) && !(eitherIsTheMember && authorsMember.equals(identity()))) {
      member.requireAdmin(deed);
    }
  }

  void requireAuthorOrAdmin(StoredRequest request, String verb) {
    requireAuthorOrAdmin(request.author(), request.member(), verb + " another's request");
  }
}
