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
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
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
 * What the page asks about mail. It shows all of the home's, and takes only what was written to the
 * person, once the page says that they saw it.
 */
final class MailCalls {
  private static final int RECENT_MESSAGES = 1000;
  private static final int PREVIEW_CHARS = 120;
  private static final int SHOWN_CHARS = 2000;

  /**
   * @param id the other side's key, or its name in a project
   * @param unread how many messages wait for the person
   * @param paired whether an answer would be let in
   */
  record Conversation(
      String id,
      Pubkey key,
      @Nullable String peer,
      String preview,
      long ts,
      int unread,
      boolean paired) {}

  /**
   * @param unseen whether it, or word of its failure, waits for the person and not for an agent
   */
  record Shown(
      @JsonUnwrapped @JsonIgnoreProperties("text") Mail mail,
      String text,
      boolean shortened,
      boolean unseen) {}

  record Page(List<Shown> messages, boolean more) {}

  private record Latest(Pubkey key, @Nullable String peer, String preview, long ts) {}

  /**
   * Something unread for the person. A notice of failure counts as the message that failed, which
   * shows the failure itself.
   */
  record Waiting(Message message, String id, Pubkey key, @Nullable String peer) {
    String conversation() {
      return conversationOf(key, peer);
    }

    String from() {
      return Objects.requireNonNullElse(peer, key.abbreviated());
    }

    String summary() {
      return tellsOfFailure(message) ? "A message of yours did not get through." : message.text();
    }
  }

  private final Rollcall client;

  MailCalls(Rollcall client) {
    this.client = client;
    client.mailboxes().attach(Address.PERSON);
    // Answers to `rollcall send` have no running session to fetch them.
    client.mailboxes().attach(client.home().sharedSession());
  }

  Map<String, PageCall> all() {
    return Map.of(
        "conversations", request -> conversations(),
        "messages", this::messages,
        "seen", this::markSeen,
        "send", this::send,
        "resend", this::resend);
  }

  /** Every peer, and everyone in the recent mail; the latest first. */
  private List<Conversation> conversations() {
    Map<Pubkey, String> names = peerNames();
    Map<String, Integer> unread = new HashMap<>();
    Map<String, Latest> latest = new HashMap<>();
    names.forEach((key, name) -> latest.put(key.toString(), new Latest(key, name, "", 0)));
    for (Waiting one : waiting()) {
      unread.merge(one.conversation(), 1, Integer::sum);
      latest.put(one.conversation(), new Latest(one.key(), one.peer(), "", 0));
    }
    for (Mail mail : client.history(null, "", RECENT_MESSAGES)) {
      if (!isShownElsewhere(mail)) {
        String preview = Text.excerpt(textOf(mail), PREVIEW_CHARS);
        latest.put(
            conversationOf(mail), new Latest(otherSide(mail), mail.peer(), preview, mail.ts()));
      }
    }
    List<Conversation> all = new ArrayList<>();
    latest.forEach(
        (id, last) ->
            all.add(
                new Conversation(
                    id,
                    last.key(),
                    isInProject(id) ? last.peer() : names.getOrDefault(last.key(), last.peer()),
                    last.preview(),
                    last.ts(),
                    unread.getOrDefault(id, 0),
                    isInProject(id) || names.containsKey(last.key()))));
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
    Set<String> whole = Selection.texts(request.path("whole"));
    Set<String> failed =
        waitingIn(conversation).stream()
            .filter(one -> one.message().kind() == Message.Kind.NOTICE)
            .map(Waiting::id)
            .collect(Collectors.toSet());
    // Mail between two of the home's sessions stands in the history as sent and as received.
    Map<String, Shown> once = new LinkedHashMap<>();
    for (Mail mail : inOrderOfWriting(history)) {
      String name = mail.from().pubkey() + mail.id();
      if (conversationOf(mail).equals(conversation)
          && !isShownElsewhere(mail)
          && (!once.containsKey(name) || mail.outgoing() != isPersons(mail.to()))) {
        int chars = whole.contains(mail.id()) ? Integer.MAX_VALUE : SHOWN_CHARS;
        String text = Text.excerpt(textOf(mail), chars);
        boolean unseen =
            mail.outgoing()
                ? failed.contains(mail.id())
                : isPersons(mail.to()) && mail.status() == Status.DELIVERED;
        once.put(name, new Shown(mail, text, !text.equals(textOf(mail)), unseen));
      }
    }
    return new Page(List.copyOf(once.values()), history.size() == limit);
  }

  /** Whatever its writer's clock says, an answer stays after its question. */
  private static List<Mail> inOrderOfWriting(List<Mail> asArrived) {
    Map<String, Long> at = new HashMap<>();
    for (Mail mail : asArrived) {
      at.put(mail.id(), Math.max(mail.ts(), at.getOrDefault(mail.inReplyTo(), 0L)));
    }
    return asArrived.stream()
        .sorted(Comparator.comparingLong(mail -> at.getOrDefault(mail.id(), 0L)))
        .toList();
  }

  private Object markSeen(JsonNode request) {
    Set<String> ids = Selection.texts(request.path("ids"));
    List<Message> seen =
        waitingIn(Json.text(request, "conversation")).stream()
            .filter(one -> ids.contains(one.id()))
            .map(Waiting::message)
            .toList();
    try (Handover taken = client.take(seen::contains)) {
      taken.confirm();
      return Map.of("read", taken.messages().size());
    }
  }

  /** Routing never chooses: the page has shown where it goes. */
  private Sent send(JsonNode request) {
    Draft draft =
        Draft.of(Json.text(request, "to"), Json.text(request, "text"))
            .replyingTo(Json.optionalText(request, "reply_to"));
    if (!(draft.to() instanceof Recipient.ToPeer peer)) {
      return client.send(draft);
    }
    if (!peerNames().containsKey(identityOf(client.home().peers().resolve(peer.name())))) {
      throw ErrorCode.UNKNOWN_PEER.because(
          "You are not paired with them, so their answer would be refused. Nothing was sent.");
    }
    String session = Objects.requireNonNullElse(peer.session(), Address.PERSON);
    return client.send(
        Draft.of(peer.name() + "#" + session, draft.text()).replyingTo(draft.inReplyTo()));
  }

  /** Once, however many clicks and tabs ask. */
  private synchronized Object resend(JsonNode request) {
    Mail old = client.status(Json.text(request, "id"));
    return Map.of(
        "id",
        old.replacedBy() != null
            ? old.replacedBy()
            : client.resend(old.id(), Json.optionalText(request, "session")).id());
  }

  private List<Waiting> waitingIn(String conversation) {
    return waiting().stream().filter(one -> one.conversation().equals(conversation)).toList();
  }

  List<Waiting> waiting() {
    List<Message> unread = client.peek().stream().filter(one -> isPersons(one.to())).toList();
    Map<String, Mail> failed = new HashMap<>();
    if (unread.stream().anyMatch(MailCalls::tellsOfFailure)) {
      client.undelivered().forEach(mail -> failed.put(mail.id(), mail));
    }
    List<Waiting> all = new ArrayList<>();
    List<Message> spent = new ArrayList<>();
    for (Message one : unread) {
      Mail about = failed.get(one.inReplyTo());
      if (!tellsOfFailure(one)) {
        all.add(new Waiting(one, one.id(), identityOf(one.from().pubkey()), one.peer()));
      } else if (about != null && about.text() != null) {
        all.add(new Waiting(one, about.id(), otherSide(about), about.peer()));
      } else {
        spent.add(one);
      }
    }
    // It was sent again since, or it asked to pair, which has a view of its own.
    if (!spent.isEmpty()) {
      try (Handover taken = client.take(spent::contains)) {
        taken.confirm();
      }
    }
    return all;
  }

  private static boolean tellsOfFailure(Message message) {
    return message.kind() == Message.Kind.NOTICE && message.inReplyTo() != null;
  }

  private static boolean isShownElsewhere(Mail mail) {
    return mail.kind().equals(Message.Kind.NOTICE.toString())
        && mail.inReplyTo() != null
        && Address.isForPerson(mail.to().sessionId());
  }

  private Map<Pubkey, String> peerNames() {
    Map<Pubkey, String> names = new HashMap<>();
    client.home().peers().names().forEach((key, name) -> names.put(identityOf(key), name));
    return names;
  }

  private boolean isPersons(Address address) {
    return Address.isForPerson(address.sessionId())
        && identityOf(address.pubkey()).equals(client.home().identity());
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

  private static String conversationOf(Pubkey key, @Nullable String peer) {
    return peer != null && isInProject(peer) ? Naming.fold(peer) : key.toString();
  }

  private static boolean isInProject(String name) {
    return Recipient.parse(name) instanceof Recipient.InProject;
  }

  private static String textOf(Mail mail) {
    return Objects.requireNonNullElse(mail.text(), "");
  }
}
