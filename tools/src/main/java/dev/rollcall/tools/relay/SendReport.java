package dev.rollcall.tools.relay;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Units;
import java.util.Objects;

/** Tells a sender what happened to a message, and what to do about it. */
final class SendReport {
  private SendReport() {}

  /** Prints the outcome, and returns the exit status for it. */
  static int print(Sent sent, Context context) {
    return print(sent, describe(sent), context);
  }

  static int print(Sent sent, String words, Context context) {
    if (!sent.status().isOpen()) {
      throw ErrorCode.RELAY_REFUSED
          .because("Not sent: " + Objects.toString(sent.reason(), "it " + sent.status()))
          .with("id", sent.id());
    }
    context.print(tree(sent), words);
    if (sent.evicted() > 0) {
      context.note(
          "A mailbox was full, so the relay dropped older mail to make room. Its senders send it again, unless it expires first.");
    }
    if (sent.inMemory() && sent.presence() != Presence.LIVE) {
      context.hint(
          "The relay runs without --db. If it restarts first, the message waits for your next command or session to send it again.");
    }
    if (sent.status() != Status.PENDING) {
      return Exit.OK;
    }
    context.note(Objects.toString(sent.reason(), "No relay has taken it."));
    return Exit.PENDING;
  }

  private static String describe(Sent sent) {
    String peer = sent.peer();
    String id = Text.shortId(sent.id());
    String target = id + " for " + MailText.address(peer, sent.to());
    if (sent.status() == Status.PENDING) {
      return "Kept " + target + ". The next command that reaches a relay sends it.";
    }
    if (Recipient.at(sent.to(), peer) instanceof Recipient.InProject) {
      return "Queued "
          + target
          + (sent.presence() == Presence.LIVE || sent.ageMs() == null
              ? Boolean.FALSE.equals(sent.wakeable())
                  ? ", which cannot be woken now, and reads it when it next looks."
                  : "."
              : ", which is offline and was last seen "
                  + Units.ago(sent.ageMs())
                  + ". It waits for the name.");
    }
    String words = "Queued " + target + whereabouts(sent);
    if (sent.liveSibling() != null) {
      String sibling = MailText.address(peer, new Address(sent.to().pubkey(), sent.liveSibling()));
      words +=
          "\n"
              + sibling
              + " is live. To reach it: rollcall resend "
              + id
              + " --session "
              + sent.liveSibling();
    }
    if (peer == null) {
      words += "\nThat key is not a peer, so you would reject its answer. See `rollcall pair`.";
    }
    return words;
  }

  /** Binding the record instead would add a tenth to the time of the whole command. */
  private static ObjectNode tree(Sent sent) {
    return Json.object()
        .put("id", sent.id())
        .put("to", sent.to().toString())
        .put("status", sent.status().toString())
        .put("presence", sent.presence().toString())
        .put("age_ms", sent.ageMs())
        .put("live_sibling", sent.liveSibling())
        .put("reason", sent.reason())
        .put("evicted", sent.evicted())
        .put("in_memory", sent.inMemory())
        .put("wakeable", sent.wakeable());
  }

  private static String whereabouts(Sent sent) {
    String seen = ", last seen " + Units.ago(Objects.requireNonNullElse(sent.ageMs(), 0L));
    return switch (sent.presence()) {
      case LIVE -> ", which is live.";
      case AWAY -> seen + " and perhaps asleep.";
      case STALE -> seen + ". It may never come back.";
      case UNLISTED -> ", which is not listed. It waits until that session looks for mail.";
      case UNKNOWN -> ".";
    };
  }
}
