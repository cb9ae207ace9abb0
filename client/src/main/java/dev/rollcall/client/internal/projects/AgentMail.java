package dev.rollcall.client.internal.projects;

import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Author;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings an agent's own mailbox, and the broker's notices, into its session's inbox. Thread-safe.
 */
public final class AgentMail {
  // Long enough for one batch of mail, and too short to matter to a removal.
  private static final long AUTHOR_FRESH_NANOS = 200_000_000;

  private record Asked(Address sender, Optional<String> name, long at) {}

  private final Rollcall client;
  private final Line line;
  private volatile @Nullable Asked lastAsked;
  private @Nullable Joined attached;

  public AgentMail(Rollcall client, Line line) {
    this.client = client;
    this.line = line;
  }

  public synchronized void attach(Handles.Held held) {
    if (!held.joined().equals(attached)) {
      detach();
      attached = held.joined();
      client.mailboxes().attach(mailboxOf(held), sender -> nameOf(sender, held));
    }
  }

  public synchronized void detach() {
    if (attached != null) {
      client.mailboxes().detach(attached.address().sessionId());
      attached = null;
    }
  }

  /** Stores new notices before it acknowledges them, and withdraws offers that no longer hold. */
  public void collect(Handles.Held held) {
    attach(held);
    try {
      News news = ask(held, 0);
      while (!news.notices().isEmpty()) {
        withdrawOffersOf(
            news.notices().stream()
                .map(News.Notice::request)
                .filter(Objects::nonNull)
                .map(WorkRequest::id)
                .toList(),
            news);
        news.notices()
            .forEach(
                notice ->
                    client
                        .mailboxes()
                        .postNotice(
                            mailboxOf(held),
                            notice.id(),
                            NoticeText.of(notice),
                            notice.request() == null ? null : notice.request().id()));
        news = ask(held, news.cursor());
      }
      withdrawOffersOf(news.stale(), news);
    } catch (RollcallException e) {
      if (Joined.hasEnded(e)) {
        detach();
      }
      throw e;
    }
  }

  public static boolean isOffer(Message message) {
    return message.kind() == Message.Kind.NOTICE
        && message.text().startsWith("Request " + message.inReplyTo());
  }

  private News ask(Handles.Held held, long ack) {
    List<String> offered =
        client.peek(Message.Kind.NOTICE).stream()
            .filter(AgentMail::isOffer)
            .map(Message::inReplyTo)
            .limit(ProjectLimits.OFFERS_CHECKED)
            .toList();
    return line.call(
        held, Relay.Call.post("/api/notices", Map.of("ack", ack, "offered", offered)), News.class);
  }

  /** Spares the offers that the news itself brings, which may have been stored once already. */
  private void withdrawOffersOf(List<String> requests, News news) {
    if (!requests.isEmpty()) {
      Set<String> fresh = news.notices().stream().map(News.Notice::id).collect(Collectors.toSet());
      try (Handover old =
          client.take(
              Message.Kind.NOTICE,
              message ->
                  isOffer(message)
                      && requests.contains(message.inReplyTo())
                      && !fresh.contains(message.id()))) {
        old.confirm();
      }
    }
  }

  private Optional<String> nameOf(Address sender, Handles.Held held) {
    Asked asked = lastAsked;
    if (asked == null
        || !asked.sender().equals(sender)
        || System.nanoTime() - asked.at() > AUTHOR_FRESH_NANOS) {
      asked = new Asked(sender, askNameOf(sender, held), System.nanoTime());
      lastAsked = asked;
    }
    return asked.name();
  }

  /** {@code PROJECT/AGENT}, or {@code PROJECT/@MEMBER} for a member who wrote without joining. */
  private Optional<String> askNameOf(Address sender, Handles.Held held) {
    Joined own = held.joined();
    Author author =
        line.call(held, Relay.Call.post("/api/author", Map.of("address", sender)), Author.class);
    if (author.member() == null) {
      return Optional.empty();
    }
    String member = ProjectNames.member(author.member());
    Acquaintances known = new Acquaintances(client.foundation().files(), own.project());
    if (!known.meet(own.projectId(), Map.of(member, sender.pubkey())).isEmpty()) {
      String id = Hex.sha256(own.address() + " " + sender.pubkey()).substring(0, 32);
      client.mailboxes().postNotice(mailboxOf(held), id, known.changeOf(member).getMessage(), null);
      return Optional.empty();
    }
    return Optional.of(
        own.project()
            + "/"
            + (author.agent() == null ? "@" + member : ProjectNames.agent(author.agent())));
  }

  private static String mailboxOf(Handles.Held held) {
    return held.joined().address().sessionId();
  }
}
