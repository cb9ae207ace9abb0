package dev.rollcall.tools.mcp;

import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.conversation.UnreadMail;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;

/** {@code receive_messages}. A message is read once its last page has been written to the host. */
final class MailReading {
  /** Hosts and MCP's SDKs give up on a call after a minute. */
  private static final int LONGEST_WAIT_SECONDS = 50;

  /** A long message, of which so many pages were handed over. */
  private record Bookmark(String id, int pages) {}

  private final InstantSource clock;
  private final Map<Conversation, Bookmark> bookmarks = new WeakHashMap<>();

  MailReading(InstantSource clock) {
    this.clock = clock;
  }

  String receive(Conversation conversation, Call call) {
    Agent agent = conversation.membership().agent();
    int seconds = call.count("wait_seconds");
    if (seconds > LONGEST_WAIT_SECONDS) {
      throw ErrorCode.BAD_REQUEST.because(
          "\"wait_seconds\" must be " + LONGEST_WAIT_SECONDS + " at most.");
    }
    Optional<String> trouble = ProjectView.collect(agent);
    conversation.awaitMail(Duration.ofSeconds(seconds), call::isWanted);
    if (!call.isWanted()) {
      return "Cancelled.";
    }
    String mail = read(conversation, call);
    return trouble
        .or(() -> ProjectView.reminder(agent))
        .map(line -> mail + "\n" + line)
        .orElse(mail);
  }

  private synchronized String read(Conversation conversation, Call call) {
    UnreadMail inbox = conversation.openInbox();
    List<String> lines = new ArrayList<>();
    while (true) {
      Handover taken = inbox.takeOne();
      if (taken.messages().isEmpty()) {
        break;
      }
      Message message = taken.messages().get(0);
      List<String> shown = new ArrayList<>(List.of(heading(conversation, message)));
      shown.addAll(
          Quote.block(
              message.kind() == Message.Kind.NOTICE
                  ? ToolWords.reworded(message.text())
                  : message.text()));
      if (Pages.bytes(lines) + Pages.bytes(shown) <= Pages.BYTES) {
        call.confirmOnDelivery(taken);
        lines.addAll(shown);
        continue;
      }
      if (lines.isEmpty()) {
        lines.add(nextPart(conversation, call, taken, shown));
      } else {
        taken.close();
      }
      break;
    }
    int remaining = inbox.remaining();
    if (remaining > 0) {
      lines.add("Still unread: " + remaining + ". Call receive_messages again.");
    }
    return lines.isEmpty() ? "No new messages." : Quote.WARNING + "\n" + String.join("\n", lines);
  }

  private String nextPart(
      Conversation conversation, Call call, Handover taken, List<String> shown) {
    String id = taken.messages().get(0).id();
    List<String> parts = Pages.split(shown.subList(1, shown.size()));
    Bookmark mark = bookmarks.remove(conversation);
    int part = mark != null && mark.id().equals(id) ? mark.pages() + 1 : 1;
    if (part == parts.size()) {
      call.confirmOnDelivery(taken);
    } else {
      taken.close();
      bookmarks.put(conversation, new Bookmark(id, part));
      call.ifLost(() -> startAgain(conversation));
    }
    return "%s\nPart %d of %d:\n%s"
        .formatted(shown.get(0), part, parts.size(), parts.get(part - 1));
  }

  private synchronized void startAgain(Conversation conversation) {
    bookmarks.remove(conversation);
  }

  private String heading(Conversation conversation, Message message) {
    String ago = Units.ago(clock.millis() - message.ts());
    String earlier =
        conversation.inherited(message.to().sessionId())
            ? ", to an earlier conversation in this folder"
            : "";
    if (message.kind() == Message.Kind.NOTICE) {
      return "Notice from Rollcall, " + ago + earlier + ":";
    }
    String id = Text.shortId(message.id());
    boolean hasSession = message.sender() instanceof Recipient.ToPeer && !message.question();
    return "%s %s from %s (verified%s), %s%s%s%s:"
        .formatted(
            message.kind() == Message.Kind.GOODBYE
                ? "Goodbye"
                : message.question() ? "Question" : "Message",
            id,
            Quote.name(message.peer()),
            hasSession ? ", session " + message.from().sessionId() : "",
            ago,
            message.inReplyTo() == null ? "" : ", in reply to " + Text.shortId(message.inReplyTo()),
            earlier,
            message.question() ? ". It waits for one send_message with in_reply_to=" + id : "");
  }
}
