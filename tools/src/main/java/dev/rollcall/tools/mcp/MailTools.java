package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;
import static dev.rollcall.tools.mcp.Tool.Parameter.required;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Message;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Sent;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The tools for finding peers and exchanging mail. None changes who is trusted, or answers for the
 * person.
 */
final class MailTools {
  private static final int HISTORY_MESSAGES = 200;
  private static final int EXCERPT_CHARACTERS = 300;

  private MailTools() {}

  static List<Tool> all() {

    return List.of(
        new Tool(
                "discover",
                "List the agents that you can write to.",
                List.of(Pages.PARAMETER),
                DiscoverTool::discover)
            .that(Tool.Effect.READS),
        new Tool(
            "send_message",
            "Write to another agent. It lacks your context. You are told of answers: do not poll. Send no mere thanks.",
            List.of(
                required("to", "PEER, self or PROJECT/AGENT"),
                required("text", ""),
                optional("session", "If the peer has several"),
                optional("in_reply_to", "A message id"),
                optional("urgent", "Stops its next tool call").ofType("boolean"),
                AttachmentTools.ATTACH),
            MailTools::send),
        AttachmentTools.fetch(),
        new Tool(
                "receive_messages",
                "Read new messages, offers and results.",
                List.of(optional("wait_seconds", "Wait for one, up to 50").ofType("integer")),
                ReceiveTool::receive)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool(
                "message_status",
                "Show whether your message was read.",
                List.of(required("id", "")),
                MailTools::status)
            .that(Tool.Effect.READS),
        new Tool(
                "history",
                "List earlier messages, or show one by id.",
                List.of(
                    optional("peer", ""),
                    optional("search", ""),
                    optional("id", ""),
                    Pages.PARAMETER),
                MailTools::history)
            .that(Tool.Effect.READS),
        new Tool(
                "set_summary",
                "Say in one line what you work on. It is public.",
                List.of(required("summary", "")),
                MailTools::setSummary)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool(
            "ask_human",
            "Ask your user, who may be away, when only they can decide. The answer comes as a message.",
            List.of(required("text", ""), optional("options", "").ofType("array")),
            MailTools::askHuman));
  }

  private static String send(Conversation conversation, Call call) {
    Draft draft =
        Draft.of(call.text("to"), call.text("text"))
            .withSession(call.optionalText("session"))
            .replyingTo(call.optionalText("in_reply_to"))
            .withUrgent(call.flag("urgent"))
            .attaching(AttachmentTools.attachedBy(call));
    Sent sent = conversation.client().send(draft);
    conversation.sentMail();
    return describe(draft, sent)
        + (sent.evicted() > 0
            ? " A mailbox was full, so the relay dropped older mail: send less until yours is read."
            : "");
  }

  private static String describe(Draft draft, Sent sent) {
    if (draft.to() instanceof Recipient.InProject) {
      boolean offline = sent.presence() == Presence.AWAY || sent.presence() == Presence.STALE;
      return "Message %s is %s%s"
          .formatted(
              Text.shortId(sent.id()),
              explained(sent.status(), sent.reason()),
              offline
                  ? " That agent is offline, and gets it when it joins again."
                  : Boolean.FALSE.equals(sent.wakeable())
                      ? " That agent cannot be woken now, and reads it when it next looks."
                      : "");
    }
    String presence =
        switch (sent.presence()) {
          case LIVE, UNKNOWN -> "";
          case AWAY -> " That session is away, and gets it when it is back.";
          case STALE -> " That session has been away for a day or more, and may never read it.";
          case UNLISTED -> " That session is unlisted: it has ended, or the id is wrong.";
        };
    String sibling =
        sent.liveSibling() == null
            ? ""
            : " Session " + sent.liveSibling() + " of that peer is live.";
    return "Message %s to session %s is %s%s%s"
        .formatted(
            Text.shortId(sent.id()),
            sent.to().sessionId(),
            explained(sent.status(), sent.reason()),
            presence,
            sibling);
  }

  private static String status(Conversation conversation, Call call) {
    if (!conversation.isListed()) {
      conversation.client().sync();
    }
    return conversation
        .presence()
        .projects()
        .status(
            call.text("id"),
            null,
            mail ->
                "Message "
                    + Text.shortId(mail.id())
                    + " is "
                    + explained(mail.status(), mail.reason()),
            BroadcastTools::describe);
  }

  private static String explained(Status status, @Nullable String reason) {
    String words =
        switch (status) {
          case PENDING -> "pending, and goes out when a relay answers. Do not send it again";
          case BUS_ACCEPTED -> "on its way";
          case DELIVERED -> "delivered, and not yet read";
          case READ -> "read";
          case EXPIRED -> "expired, with no word that it was read";
          case REJECTED -> "rejected";
        };
    return words
        + (reason == null
            ? "."
            : " (" + Quote.field(ToolWords.withoutCommands(reason), 200) + ").");
  }

  private static String history(Conversation conversation, Call call) {
    String words = call.text("search", "");
    String id = call.optionalText("id");
    List<Mail> mails =
        new ArrayList<>(
            conversation.client().history(call.optionalText("peer"), words, HISTORY_MESSAGES));
    Collections.reverse(mails);
    // Offers and results would bury the conversation.
    boolean hidesNotices = id == null && words.isEmpty();
    List<String> lines = new ArrayList<>();
    for (Mail mail : mails) {
      if ((id == null || mail.id().startsWith(id)) && !(hidesNotices && isNotice(mail))) {
        String text = mail.textFor(Audience.MODEL);
        lines.add(heading(mail, conversation.presence().now()));
        lines.addAll(AttachmentTools.listed(mail.id(), mail.attachments()));
        lines.addAll(Quote.block(id == null ? Terminal.excerpt(text, EXCERPT_CHARACTERS) : text));
      }
    }
    if (lines.isEmpty() && id != null) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "None of the latest "
              + HISTORY_MESSAGES
              + " has that id. Add the peer or search that found it.");
    }
    if (hidesNotices && mails.stream().anyMatch(MailTools::isNotice)) {
      lines.add("Offers, results and other notices are left out: search finds them.");
    }
    if (id == null && mails.size() == HISTORY_MESSAGES) {
      lines.add("For older messages, give peer or search.");
    }
    return lines.isEmpty() ? "No messages." : Pages.asked(call, Quote.WARNING, lines);
  }

  private static boolean isNotice(Mail mail) {
    return mail.kind().equals(Message.Kind.NOTICE.toString());
  }

  private static String heading(Mail mail, long now) {
    String ago = Units.ago(now - mail.ts());
    if (isNotice(mail)) {
      return "%s notice from Rollcall, %s:".formatted(Text.shortId(mail.id()), ago);
    }
    String other = mail.peer() == null ? "a former peer" : Quote.name(mail.peer());
    return "%s %s %s, %s, %s:"
        .formatted(
            Text.shortId(mail.id()),
            mail.outgoing()
                ? "to"
                : mail.kind().equals(Message.Kind.BROADCAST.toString()) ? "broadcast from" : "from",
            other,
            ago,
            mail.status() == Status.BUS_ACCEPTED ? "on its way" : mail.status());
  }

  private static String setSummary(Conversation conversation, Call call) {
    conversation.client().setSummary(call.text("summary", ""));
    return "Summary set.";
  }

  private static String askHuman(Conversation conversation, Call call) {
    String id = Person.of(conversation.client()).ask(call.text("text"), call.texts("options"));
    return "Asked as question %s. Do other work, or end your turn: the answer comes through receive_messages."
        .formatted(Text.shortId(id));
  }
}
