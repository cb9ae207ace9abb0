package dev.rollcall.client.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Attention.Kind;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.client.Notifier;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.person.AgentHosts;
import dev.rollcall.client.internal.person.Items;
import dev.rollcall.client.internal.person.PersonClient;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.running.Worker;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.internal.store.AttentionItems.Item;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Text;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The person behind a session's identity, or behind a seat's owner. Safe for many threads; it ends
 * with the session.
 *
 * <pre>{@code
 * Person.of(agent).ask("Drop the old table?", List.of("yes", "no"));
 * // On any of their devices:
 * Person person = Person.of(session);
 * person.answer(person.attention().get(0).id(), "no");
 * }</pre>
 */
public final class Person {
  /**
   * How far an answer has come.
   *
   * @param id the item's, whole
   * @param pending whether the home that asked has yet to take it. If another device's answer gets
   *     there first, a notice says so.
   */
  public record Answering(String id, boolean pending) {}

  private static final long LOOK_EVERY_MS = 20_000;

  private final Rollcall session;
  private final ProjectsClient client;
  private final PersonClient parts;
  private final Items items;

  private Person(Rollcall session) {
    this.session = session;
    client = OpenSession.projectsOf(session);
    parts = OpenSession.personOf(session);
    items = parts.items();
  }

  public static Person of(Rollcall session) {
    return new Person(session);
  }

  /**
   * Whether a message is the person's answer to a question of the session that got it. Its first
   * line then names their device, and the rest is their words. No peer's mail passes for one.
   */
  public static boolean isAnswer(Message message) {
    return Items.isAnswer(message);
  }

  /** What needs them, from all their devices, oldest first. It fails if no relay answers. */
  public List<Attention> attention() {
    items.fetch().require();
    Afterwards.attempt(() -> new ProjectCauses(session, client.self().now()).storeIn(items));
    parts.review();
    items.sendToDevices();
    return withoutEndedSessions(items.open()).stream().map(Items::shown).toList();
  }

  /** The same, as far as this home has heard. It asks nobody. */
  public List<Attention> stored() {
    parts.review();
    return items.open().stream().map(Items::shown).toList();
  }

  /**
   * Answers a question, once, or replies to mail. It fails with {@code NOT_A_PERSON} in a seat,
   * with a bot's token and under an agent host's variables.
   *
   * @param id an item's, or its first digits
   * @throws dev.rollcall.protocol.RollcallException {@code ALREADY_ANSWERED} if another answer came
   *     first
   */
  public Answering answer(String id, String text) {
    requirePerson();
    if (text.isBlank()) {
      throw ErrorCode.BAD_REQUEST.because("The answer is empty, so nothing was sent. Give a text.");
    }
    Item item = fresh(id, List.of(Kind.QUESTION, Kind.MAIL), "answered");
    if (Items.kindOf(item) == Kind.MAIL) {
      session.send(new Draft(writerOf(item), text, null, item.id(), null));
    }
    Optional<String> toAsker = items.answer(item.id(), text);
    boolean pending =
        Items.kindOf(item) == Kind.QUESTION
            && toAsker.isPresent()
            && !items.awaitTaken(toAsker.get());
    return new Answering(item.id(), pending);
  }

  /** Marks mail read, so that it goes from each device's list. */
  public void dismiss(String id) {
    requirePerson();
    items.end(fresh(id, List.of(Kind.MAIL), "dismissed").id());
    items.flush();
  }

  /**
   * Asks them, and returns the question's id at once. The answer comes as a message that {@link
   * #isAnswer}. An agent's question stands for 7 days; another session's ends with that session.
   */
  public String ask(String text, List<String> options) {
    Address mailbox =
        client.link().handle().map(agent -> agent.joined().address()).orElse(session.address());
    String id =
        items.raise(Kind.QUESTION, parts.askerName(), mailbox, text, options, Limits.MAX_TTL_MS);
    Afterwards.attempt(parts::upkeep);
    Afterwards.attempt(items::flush);
    return id;
  }

  /**
   * Tells them what holds this started session up, until it is {@linkplain #withdraw withdrawn} or
   * the session ends. It waits for no relay.
   *
   * @param kind {@code PROMPT} or {@code BUDGET}
   */
  public String raise(Kind kind, String text) {
    if (kind != Kind.PROMPT && kind != Kind.BUDGET) {
      throw ErrorCode.BAD_REQUEST.because(
          "A session raises only a prompt or a spent budget. Give one of those kinds.");
    }
    return items.raise(
        kind, parts.askerName(), session.address(), text, List.of(), Limits.MAX_TTL_MS);
  }

  /** Takes back what {@link #ask} or {@link #raise} returned the id of. */
  public void withdraw(String id) {
    items.end(Envelope.requireId(id));
  }

  /**
   * Until the session ends, and while this home has a notifier, looks for what no mail tells of:
   * silent holders, findings and the person's own mail.
   */
  public void watch() {
    Worker worker =
        client
            .background()
            .spawn(
                "attention",
                () -> {
                  callIfNeeded();
                  return LOOK_EVERY_MS;
                });
    client.self().closing.listen(worker::stop);
  }

  /** One such look, unless this home has just had one. */
  public void callIfNeeded() {
    Afterwards.attempt(
        () -> {
          if (notifier().isPresent()
              && parts.takeTurnToLook(client.self().now(), LOOK_EVERY_MS / 2)) {
            attention();
            parts.notifierRunner().callIfDue();
          }
        });
  }

  public Optional<Notifier> notifier() {
    return parts.notifierRunner().notifier();
  }

  /** Sets how this home calls them, or with null that it does not. No other device hears of it. */
  public void setNotifier(@Nullable Notifier notifier) {
    parts.notifierRunner().set(notifier);
  }

  /** Calls them now, and fails with {@code NOTIFY_FAILED} if that does. */
  public void testNotifier() {
    Notifier notifier =
        notifier()
            .orElseThrow(
                () ->
                    ErrorCode.NOTIFY_FAILED.because(
                        "This home has no notifier. Set one with `rollcall notify`."));
    parts
        .notifierRunner()
        .call(
            notifier,
            new Attention(
                Envelope.newId(),
                Kind.QUESTION,
                "test",
                "This is a test.",
                List.of(),
                client.self().now()));
  }

  /** Why the notifier's latest call failed, if it did. */
  public Optional<String> notifierFailure() {
    return parts.notifierRunner().failure();
  }

  /** A session that was killed on another device could not take back what held it up. */
  private List<Item> withoutEndedSessions(List<Item> all) {
    Predicate<Item> heldUpElsewhere =
        item ->
            item.mailbox() == null
                && List.of(Kind.PROMPT, Kind.BUDGET).contains(Items.kindOf(item));
    if (all.stream().noneMatch(heldUpElsewhere)) {
      return all;
    }
    Set<String> live =
        session.discover().identities().stream()
            .flatMap(identity -> identity.sessions().stream())
            .filter(listed -> listed.state() == Presence.LIVE)
            .map(Session::sessionId)
            .collect(Collectors.toSet());
    return all.stream()
        .filter(
            item ->
                !heldUpElsewhere.test(item) || live.contains(item.raised().source().sessionId()))
        .toList();
  }

  /** Another device may have answered meanwhile. */
  private Item fresh(String id, List<Kind> kinds, String what) {
    items.fetch().require();
    parts.review();
    Item item = items.open(id);
    if (!kinds.contains(Items.kindOf(item))) {
      throw ErrorCode.BAD_REQUEST.because(
          "%s is of the kind %s, which cannot be %s here. Deal with its cause, and it goes by itself."
              .formatted(Text.shortId(item.id()), Items.kindOf(item), what));
    }
    return item;
  }

  /** A device's key names exactly the home that wrote, also where its mail never came. */
  private static Recipient writerOf(Item mail) {
    return Recipient.at(mail.raised().source(), null);
  }

  private void requirePerson() {
    if (client.home().isBot()) {
      throw ErrorCode.NOT_A_PERSON.because(
          "Only a person answers, and this is a seat or a bot. Leave it to them.");
    }
    AgentHosts.variableIn(client.home())
        .ifPresent(
            variable -> {
              throw ErrorCode.NOT_A_PERSON.because(
                  "Only a person answers, and "
                      + variable
                      + " shows that this runs under an agent. Use a terminal of your own.");
            });
  }
}
