package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Handover;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Message;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the page asks about mail. It shows all of the home's, and takes only what was written to its
 * own session, once the page says that the person saw it.
 */
final class MailCalls {
  private static final int RECENT_MESSAGES = 1000;
  private static final int PREVIEW_CHARS = 120;
  private static final int SHOWN_CHARS = 2000;

  /**
   * @param id the other side's key, or its name in a project
   * @param unread how many messages wait for the person
   */
  record Conversation(
      String id, Pubkey key, @Nullable String peer, String preview, long ts, int unread) {}

  /**
   * @param unseen whether it waits for the person, and not for an agent
   */
  record Shown(
      @JsonUnwrapped @JsonIgnoreProperties("text") Mail mail,
      String text,
      boolean shortened,
      boolean unseen) {}

  record Page(List<Shown> messages, boolean more) {}

  private record Latest(Pubkey key, @Nullable String peer, String preview, long ts) {}

  private final Rollcall client;

  MailCalls(Rollcall client) {
    this.client = client;

    // Answers to `rollcall send` have no running session to fetch them.
    client.mailboxes().attach(client.home().sharedSession());
  }

  Map<String, PageCall> all() {
    return Map.of(
        "conversations", request -> conversations(),
        "messages", this::messages,
        "seen", this::markSeen,
        "send", this::send,
        "resend", request -> client.resend(Json.text(request, "id"), null));
  }

  /** Every peer, and everyone in the recent mail; the latest first. */
  private List<Conversation> conversations() {
    Map<Pubkey, String> names = new HashMap<>();
    client.home().peers().names().forEach((key, name) -> names.put(identityOf(key), name));
    Map<String, Integer> unread = new HashMap<>();
    Map<String, Latest> latest = new HashMap<>();
    names.forEach((key, name) -> latest.put(key.toString(), new Latest(key, name, "", 0)));
    for (Message waiting : client.peek()) {
      if (isOurs(waiting.to())) {
        unread.merge(conversationOf(waiting), 1, Integer::sum);
        latest.put(
            conversationOf(waiting),
            new Latest(identityOf(waiting.from().pubkey()), waiting.peer(), "", 0));
      }
    }
    for (Mail mail : client.history(null, "", RECENT_MESSAGES)) {
      String preview = Text.excerpt(textOf(mail), PREVIEW_CHARS);
      latest.put(
          conversationOf(mail), new Latest(otherSide(mail), mail.peer(), preview, mail.ts()));
    }
    List<Conversation> all = new ArrayList<>();
    latest.forEach(
        (id, last) -> {
          String name = isInProject(id) ? last.peer() : names.getOrDefault(last.key(), last.peer());
          all.add(
              new Conversation(
                  id, last.key(), name, last.preview(), last.ts(), unread.getOrDefault(id, 0)));
        });
    return all.stream()
        .filter(conversation -> !isEcho(conversation))
        .sorted(
            Comparator.comparingLong(Conversation::ts)
                .reversed()
                .thenComparing(c -> String.valueOf(c.peer()), String.CASE_INSENSITIVE_ORDER))
        .toList();
  }

  /** What passes between a member and their own agent also stands under the agent's name. */
  private boolean isEcho(Conversation conversation) {
    return Recipient.parse(conversation.id()) instanceof Recipient.ToMember
        && conversation.key().equals(client.home().identity());
  }

  private Page messages(JsonNode request) {
    int limit = Selection.limit(request);
    String conversation = Json.text(request, "conversation");
    List<Mail> history = client.history(conversation, request.path("words").asText(), limit);
    Set<String> whole = texts(request.path("whole"));
    // Mail between two of the home's sessions stands in the history as sent and as received.
    Map<String, Shown> once = new LinkedHashMap<>();
    for (Mail mail : history) {
      String name = mail.from().pubkey() + mail.id();
      if (conversationOf(mail).equals(conversation)
          && (!once.containsKey(name) || mail.outgoing() == isOurs(mail.from()))) {
        once.put(name, show(mail, whole.contains(mail.id()) ? Integer.MAX_VALUE : SHOWN_CHARS));
      }
    }
    return new Page(List.copyOf(once.values()), history.size() == limit);
  }

  private Shown show(Mail mail, int maxChars) {
    String whole = textOf(mail);
    String text = Text.excerpt(whole, maxChars);
    boolean unseen = isOurs(mail.to()) && mail.status() == Status.DELIVERED;
    return new Shown(mail, text, !text.equals(whole), unseen);
  }

  private Object markSeen(JsonNode request) {
    String conversation = Json.text(request, "conversation");
    Set<String> ids = texts(request.path("ids"));
    try (Handover seen =
        client.take(
            m ->
                isOurs(m.to()) && conversationOf(m).equals(conversation) && ids.contains(m.id()))) {
      seen.confirm();
      return Map.of("read", seen.messages().size());
    }
  }

  private Sent send(JsonNode request) {
    return client.send(
        Draft.of(Json.text(request, "to"), Json.text(request, "text"))
            .replyingTo(Json.optionalText(request, "reply_to")));
  }

  private boolean isOurs(Address address) {
    return address.equals(client.address());
  }

  private Pubkey otherSide(Mail mail) {
    return identityOf((mail.outgoing() ? mail.to() : mail.from()).pubkey());
  }

  /** All of a person's devices are one conversation. */
  private Pubkey identityOf(Pubkey key) {
    return client.devices().identityOf(key);
  }

  private String conversationOf(Mail mail) {
    return conversationOf(otherSide(mail), mail.peer());
  }

  private String conversationOf(Message message) {
    return conversationOf(identityOf(message.from().pubkey()), message.peer());
  }

  private static String conversationOf(Pubkey key, @Nullable String peer) {
    return peer != null && isInProject(peer) ? Naming.fold(peer) : key.toString();
  }

  private static boolean isInProject(String name) {
    return Recipient.parse(name) instanceof Recipient.InProject;
  }

  private static String textOf(Mail mail) {
    return Objects.requireNonNullElse(mail.text(), "");
  }

  private static Set<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).collect(Collectors.toSet());
  }
}
