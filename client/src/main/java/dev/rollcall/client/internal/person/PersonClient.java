package dev.rollcall.client.internal.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Pairing;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.store.Remembered;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Text;
import java.util.List;
import java.util.function.Supplier;

/** One session's parts that serve the person, and the steps that keep their list true. */
public record PersonClient(
    Items items,
    NotifierRunner notifierRunner,
    Contacts contacts,
    Supplier<Pairing> pairing,
    ProjectsClient projects,
    QuestionHold hold) {
  private static final long UPKEEP_MS = 500;
  private static final Remembered LOOKED_AT = new Remembered("attention_looked_at");

  /** A worker's step. */
  public long upkeep() {
    items.review();
    Afterwards.attempt(this::callIfDue);
    items.sendToDevices();
    List<Address> asking = items.askers();
    SavedHandle agent = asking.isEmpty() ? null : projects.link().handle().orElse(null);
    hold.follow(
        agent != null && asking.contains(agent.joined().address()) ? agent : null,
        projects.self().now());
    return UPKEEP_MS;
  }

  /** What the person knows this session by: as an agent, or else by its id and its home's name. */
  public String askerName() {
    return projects
        .link()
        .handle()
        .map(agent -> agent.joined().project() + "/" + agent.joined().name())
        .orElseGet(
            () -> {
              String id = projects.self().address().sessionId();
              return projects.home().name() + "#" + (Address.isUuid(id) ? Text.shortId(id) : id);
            });
  }

  /** Brings the list up to date with what the store holds. */
  public void review() {
    items.review();
    notePairing();
  }

  /** Whether no other process of this home has asked the brokers within this time. */
  public boolean takeTurnToLook(long now, long everyMs) {
    return contacts
        .store()
        .commit(
            sql ->
                Math.abs(now - LOOKED_AT.get(sql).map(Long::parseLong).orElse(0L)) >= everyMs
                    && LOOKED_AT.set(sql, now) > 0);
  }

  /** As the session closes, before its last mail goes. */
  public void leave() {
    items.leave();
    items.review();
  }

  /** After its last mail has come in, since it may be the only process that sees an item. */
  public void finishCalls() {
    callIfDue();
    notifierRunner.finishCalls();
  }

  private void callIfDue() {
    if (notifierRunner.notifier().isPresent()) {
      notePairing();
      notifierRunner.callIfDue();
    }
  }

  /** One that another device accepted is from a peer by now. */
  private void notePairing() {
    items.replace(
        Attention.Kind.PAIRING,
        pairing.get().requests().stream()
            .filter(request -> contacts.peerName(request.key()).isEmpty())
            .map(
                request ->
                    new Attention(
                        request.id(),
                        Attention.Kind.PAIRING,
                        request.name(),
                        "Asks to pair. If their key is %s, run `rollcall pair accept %1$.8s`."
                            .formatted(request.key()),
                        List.of(),
                        request.ts()))
            .toList());
  }
}
