package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Handover;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
   * @param unread how many messages wait for the person
   */
  record Conversation(Pubkey key, @Nullable String peer, String preview, long ts, int unread) {}

  /**
   * @param unseen whether it waits for the person, and not for an agent
   */
  record Shown(
      @JsonUnwrapped @JsonIgnoreProperties("text") Mail mail,
      String text,
      boolean shortened,
      boolean unseen) {}

  record Page(List<Shown> messages, boolean more) {}

  private final Rollcall client;

  MailCalls(Rollcall client) {
    this.client = client;
    // Answers to `rollcall send` have no running session to fetch them.
    client.mailboxes().attach(Rollcall.SHARED_SESSION);
  }

  Map<String, Call> all() {
    return Map.of(
        "conversations", request -> conversations(),
        "messages", this::messages,
        "seen", this::markSeen,
        "send", this::send,
        "resend", request -> client.resend(Json.text(request, "id"), null));
  }

  /** Every peer, and everyone in the recent mail; the latest first. */
  private List<Conversation> conversations() {
    Map<Pubkey, Integer> unread = new HashMap<>();
    Map<Pubkey, Conversation> all = new LinkedHashMap<>();
    for (Message waiting : client.peek()) {
      if (isOurs(waiting.to())) {
        unread.merge(waiting.from().pubkey(), 1, Integer::sum);
      }
    }
    Map<Pubkey, String> names = client.home().peers().names();
    Stream.concat(names.keySet().stream(), unread.keySet().stream())
        .forEach(
            key ->
                all.put(
                    key,
                    new Conversation(key, names.get(key), "", 0, unread.getOrDefault(key, 0))));
    for (Mail mail : client.history(null, "", RECENT_MESSAGES)) {
      Pubkey key = (mail.outgoing() ? mail.to() : mail.from()).pubkey();
      String name = names.getOrDefault(key, mail.peer());
      String preview = start(mail, PREVIEW_CHARS);
      all.put(key, new Conversation(key, name, preview, mail.ts(), unread.getOrDefault(key, 0)));
    }
    return all.values().stream()
        .sorted(
            Comparator.comparingLong(Conversation::ts)
                .reversed()
                .thenComparing(c -> String.valueOf(c.peer()), String.CASE_INSENSITIVE_ORDER))
        .toList();
  }

  private Page messages(JsonNode request) {
    int limit = Math.max(1, request.path("limit").asInt());
    List<Mail> history =
        client.history(Json.text(request, "key"), request.path("words").asText(), limit);
    Set<String> whole = texts(request.path("whole"));
    // Mail between two of the home's sessions stands in the history as sent and as received.
    Map<String, Shown> once = new LinkedHashMap<>();
    for (Mail mail : history) {
      String name = mail.from().pubkey() + mail.id();
      if (!once.containsKey(name) || mail.outgoing() == isOurs(mail.from())) {
        once.put(name, show(mail, whole.contains(mail.id()) ? Integer.MAX_VALUE : SHOWN_CHARS));
      }
    }
    return new Page(List.copyOf(once.values()), history.size() == limit);
  }

  private Shown show(Mail mail, int maxChars) {
    String text = start(mail, maxChars);
    boolean unseen = isOurs(mail.to()) && mail.status() == Status.DELIVERED;
    return new Shown(mail, text, !text.equals(mail.text()), unseen);
  }

  private Object markSeen(JsonNode request) {
    Pubkey sender = Pubkey.parse(Json.text(request, "key"));
    Set<String> ids = texts(request.path("ids"));
    try (Handover seen =
        client.take(
            m -> isOurs(m.to()) && m.from().pubkey().equals(sender) && ids.contains(m.id()))) {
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

  private static String start(Mail mail, int maxChars) {
    String text = Objects.requireNonNullElse(mail.text(), "");
    if (text.length() <= maxChars) {
      return text;
    }
    return text.substring(
        0, Character.isLowSurrogate(text.charAt(maxChars)) ? maxChars - 1 : maxChars);
  }

  private static Set<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).collect(Collectors.toSet());
  }
}
