package dev.rollcall.tools.mcp;

import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.conversation.UnreadMail;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** {@code receive_messages}. A message is read once the result has been written to the host. */
final class ReceiveTool {
  /** Hosts and MCP's SDKs give up on a call after a minute. */
  private static final int LONGEST_WAIT_SECONDS = 50;

  private ReceiveTool() {}

  static String receive(Conversation conversation, Call call) {
    Agent agent = conversation.presence().agent();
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

  private static synchronized String read(Conversation conversation, Call call) {
    UnreadMail inbox = conversation.openInbox();
    List<String> lines = new ArrayList<>();
    while (true) {
      Handover taken = inbox.takeOne();
      if (taken.messages().isEmpty()) {
        break;
      }
      Message message = taken.messages().get(0);
      List<String> shown = show(conversation, message, lines.isEmpty() && inbox.remaining() == 0);
      if (!lines.isEmpty() && Pages.bytes(lines) + Pages.bytes(shown) > Pages.BYTES) {
        taken.close();
        break;
      }
      call.confirmOnDelivery(taken);
      lines.addAll(shown);
    }
    int remaining = inbox.remaining();
    if (remaining > 0) {
      lines.add("Still unread: " + remaining + ". Call receive_messages again.");
    }
    return lines.isEmpty() ? "No new messages." : Quote.WARNING + "\n" + String.join("\n", lines);
  }

  /** A long text is shown whole only if it is alone and fits, so that it holds up no other. */
  private static List<String> show(Conversation conversation, Message message, boolean alone) {
    if (Person.isAnswer(message)) {
      return showAnswer(message);
    }
    String text = message.textFor(Audience.MODEL);
    List<String> lines = new ArrayList<>(List.of(heading(conversation, message)));
    lines.addAll(AttachmentTools.listed(message.id(), message.attachments()));
    boolean fits = alone && Pages.bytes(lines) + Pages.bytes(Quote.block(text)) <= Pages.BYTES;
    lines.addAll(
        fits || !AttachmentTools.isLong(message.text())
            ? Quote.block(text)
            : AttachmentTools.start(message.id(), text));
    return lines;
  }

  /** The label stands at the start of a line, where no peer's words can. */
  private static List<String> showAnswer(Message answer) {
    String[] labelAndText = answer.text().split("\n", 2);
    String text = labelAndText[1];
    List<String> lines = new ArrayList<>(List.of(labelAndText[0]));
    List<String> quoted =
        AttachmentTools.isLong(text) ? AttachmentTools.start(answer.id(), text) : Quote.block(text);
    quoted.forEach(line -> lines.add(line.replaceFirst("^\\|", ">")));
    return lines;
  }

  private static String nounFor(Message message) {
    return switch (message.kind()) {
      case GOODBYE -> "Goodbye";
      case BROADCAST -> "Broadcast";
      default -> message.question() ? "Question" : "Message";
    };
  }

  private static String heading(Conversation conversation, Message message) {
    String ago = Units.ago(conversation.presence().now() - message.ts());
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
            (message.urgent() ? "URGENT " : "") + nounFor(message),
            id,
            Quote.name(message.peer()),
            hasSession ? ", session " + message.from().sessionId() : "",
            ago,
            message.inReplyTo() == null ? "" : ", in reply to " + Text.shortId(message.inReplyTo()),
            earlier,
            message.question() ? ". It waits for one send_message with in_reply_to=" + id : "");
  }
}
