package dev.rollcall.tools.conversation;

import dev.rollcall.client.Attention.Kind;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Raises and withdraws one conversation's items of attention. For its timer's thread. */
final class AttentionRaiser {
  private record Raised(String text, String id) {}

  private final Person person;
  private final String spent;
  private final Map<Kind, Raised> raised = new EnumMap<>(Kind.class);
  private boolean hasPerson = true;

  AttentionRaiser(Person person, boolean seat) {
    this.person = person;
    spent =
        "Its wake budget is spent. Mail is kept, and wakes it again after "
            + (seat ? "the next request that is offered to it." : "your next prompt.");
  }

  /**
   * @param prompt what its host has been asking for a minute, if anything
   */
  void follow(@Nullable String prompt, boolean budgetSpent) {
    follow(Kind.PROMPT, prompt);
    follow(Kind.BUDGET, budgetSpent ? spent : null);
  }

  private void follow(Kind kind, @Nullable String text) {
    Raised before = raised.get(kind);
    if (before != null && !before.text().equals(text)) {
      person.withdraw(before.id());
      raised.remove(kind);
    }
    if (text != null && hasPerson && !raised.containsKey(kind)) {
      try {
        raised.put(kind, new Raised(text, person.raise(kind, text)));
      } catch (RollcallException e) {
        hasPerson = e.code() != ErrorCode.NOT_A_PERSON;
        throw e;
      }
    }
  }
}
