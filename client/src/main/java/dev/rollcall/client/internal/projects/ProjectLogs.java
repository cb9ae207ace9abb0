package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@link Contacts} and the home's keys up with each project: by its signed log if it is
 * sealed, and else by its broker's word. While nothing has changed, that is one small call.
 *
 * @param askDevices brings the projects that the identity's other devices have named
 */
public record ProjectLogs(
    Self self,
    Store store,
    Contacts contacts,
    Identities identities,
    HomeFolder home,
    Consumer<Relay> askDevices) {
  /**
   * @param loaded the log, if it had to be read
   */
  private record Current(ProjectPin pin, @Nullable FollowedLog loaded) {}

  /** What the home knows without asking: what it has stored, or else what its bot's line says. */
  public Optional<ProjectPin> pin(String name) {
    Optional<ProjectPin> stored = store.read(sql -> ProjectPin.of(sql, name));
    if (stored.filter(ProjectPin::isSealed).isPresent()) {
      return stored;
    }
    return home.bot()
        .filter(bot -> name.equals(bot.project()))
        .flatMap(
            bot ->
                Optional.ofNullable(bot.anchor())
                    .map(anchor -> ProjectPin.at(name, bot.relay().url(), anchor)))
        .or(() -> stored);
  }

  public Optional<ProjectPin> sealedPin(String name) {
    return pin(name).filter(ProjectPin::isSealed);
  }

  public List<ProjectPin> pins() {
    return store.read(ProjectPin::all);
  }

  /** Frees a name whose project this home has deleted, or is making anew. */
  public void forget(String name) {
    store.commitDurably(sql -> ProjectPin.delete(sql, name));
  }

  /**
   * Reads on, and gives the relay what it lacks.
   *
   * @throws RollcallException {@code CHAIN_CHANGED} if it shows another history
   */
  public ProjectPin refresh(Relay relay, String name) {
    return RelayLogs.retryIfMoved(() -> current(relay, name)).pin();
  }

  /** For texts that have been fetched: reading on afterwards brings the keys that they need. */
  public ProjectTexts opening(Relay relay, String name) {
    return new ProjectTexts(store, refresh(relay, name), null);
  }

  /** Runs work that seals texts and posts them, and again if the key changed in between. */
  public <T> T sealing(Relay relay, String name, Function<ProjectTexts, T> work) {
    return RelayLogs.retryIfMoved(
        () -> {
          Current current = current(relay, name);
          ProjectPin pin = current.pin();
          if (!pin.isSealed()) {
            return work.apply(new ProjectTexts(store, pin, null));
          }
          if (self.now() > pin.keyDueAt()) {
            FollowedLog log = loaded(relay, current);
            if (log.isKeyDue()) {
              log.append(Change.rotation());
              pin = log.save(null, false);
            }
          }
          return work.apply(new ProjectTexts(store, pin, currentKey(pin)));
        });
  }

  /** A sealed project's log, as it stands at the relay. */
  public MemberLog read(Relay relay, String name) {
    return RelayLogs.retryIfMoved(() -> loaded(relay, current(relay, name))).log();
  }

  /** Appends to a sealed project's log, and decides again if another writer came first. */
  public MemberLog write(Relay relay, String name, Function<MemberLog, Optional<Change>> decide) {
    FollowedLog written =
        RelayLogs.retryIfMoved(
            () -> {
              FollowedLog log = loaded(relay, current(relay, name));
              decide.apply(log.log()).ifPresent(log::append);
              log.save(null, false);
              return log;
            });
    return written.log();
  }

  /** The list of a readable project, whose keys the home remembers. */
  public List<Member> readableMembers(Relay relay, Contacts.KnownProject project) {
    List<Member> members =
        List.of(
            relay.call(
                Relay.Call.get("/api/projects/" + project.name() + "/members"), Member[].class));
    Map<String, Pubkey> keys = new HashMap<>();
    members.forEach(member -> keys.put(ProjectNames.member(member.name()), member.pubkey()));
    contacts.noteMembers(project, keys);
    return members;
  }

  FollowedLog load(Relay relay, String name, String id) {
    return new FollowedLog(
        this, relay, name, store.read(sql -> new StoredLogs(sql).load(new MemberLog(id))));
  }

  static JsonNode heads(Relay relay, String name, @Nullable String stamp) {
    String path = "/api/projects/" + name + "/heads" + (stamp == null ? "" : "?stamp=" + stamp);
    JsonNode reply = relay.call(Relay.Call.get(path), JsonNode.class);
    Envelope.requireId(Json.text(reply, "id"));
    if (!Json.text(reply, "stamp").chars().allMatch(Character::isLetterOrDigit)) {
      throw ErrorCode.RELAY_REFUSED.because("The broker's stamp for " + name + " is no word.");
    }
    return reply;
  }

  /** Whether a broker's refusal means that this identity is not in the project. */
  public static boolean saysNoMember(RollcallException refusal) {
    return refusal.code() == ErrorCode.UNKNOWN_PROJECT
        || refusal.code() == ErrorCode.ACCESS_REVOKED;
  }

  static String remedy(String name) {
    return "Ask an admin why, and then run `rollcall project trust " + name + "`.";
  }

  private Current current(Relay relay, String name) {
    if (pin(name).isPresent()) {
      return readOn(relay, name);
    }
    // Before the relay's word is taken for what the project is, and then so that they know it too.
    askDevices.accept(relay);
    Current first = readOn(relay, name);
    Afterwards.attempt(() -> askDevices.accept(relay));
    return first;
  }

  private Current readOn(Relay relay, String name) {
    ProjectPin pin = pin(name).orElse(null);
    JsonNode reply = headsOrRestore(relay, name, pin);
    String id = Json.text(reply, "id");
    String stamp = Json.text(reply, "stamp");
    ProjectPin.Sealing sealing = pin == null ? null : pin.sealing();
    if (pin != null && pin.id().equals(id)) {
      if (stamp.equals(pin.stamp()) && pin.relay().equals(relay.url())) {
        return new Current(pin, null);
      }
    } else if (sealing != null) {
      throw new RelayLogs(relay)
          .changed("It has another project under the name " + name + ".", remedy(name));
    }
    JsonNode heads = reply.path("heads");
    if (sealing == null && !heads.has(id)) {
      return new Current(
          followReadable(relay, new ProjectPin(name, id, relay.url(), null, stamp, 0), heads),
          null);
    }
    FollowedLog log = load(relay, name, id);
    log.catchUp(sealing == null ? null : sealing.anchor(), heads, null);
    if (sealing == null) {
      requireKnownKeys(log, new Contacts.KnownProject(id, name, relay.url()));
    }
    boolean behind = !log.log().head().equals(heads.has(id) ? Head.fromJson(heads.get(id)) : null);
    ProjectPin saved = log.save(behind ? null : stamp, false);
    try {
      log.restore();
    } catch (RollcallException e) {
      throw e.mayPass() || e.code() == ErrorCode.LOG_MOVED
          ? e
          : log.changed(
              "It lacks entries, and does not take them from this home: "
                  + e.quotedMessage()
                  + " After a restore, that passes once the other members have connected.");
    }
    if (!heads.has(id) && !heads(relay, name, null).path("heads").has(id)) {
      throw log.changed("It passes " + name + " off as a readable project.");
    }
    return new Current(saved, log);
  }

  /** A broker that was restored may have lost the entry that let this identity in. */
  private JsonNode headsOrRestore(Relay relay, String name, @Nullable ProjectPin pin) {
    try {
      return heads(relay, name, pin == null ? null : pin.stamp());
    } catch (RollcallException e) {
      if (!saysNoMember(e) || pin == null || !pin.isSealed() || !pin.relay().equals(relay.url())) {
        throw e;
      }
      try {
        load(relay, name, pin.id()).restoreAllButTheStart();
      } catch (RollcallException refused) {
        e.addSuppressed(refused);
        throw e;
      }
      return heads(relay, name, null);
    }
  }

  private ProjectPin followReadable(Relay relay, ProjectPin pin, JsonNode heads) {
    List<Pubkey> members =
        readableMembers(relay, pin.known()).stream().map(Member::pubkey).toList();
    identities.refresh(relay, members, heads);
    // Another process may have found it sealed meanwhile.
    return store.commit(
        sql ->
            ProjectPin.of(sql, pin.name())
                .filter(ProjectPin::isSealed)
                .orElseGet(
                    () -> {
                      pin.save(sql);
                      return pin;
                    }));
  }

  /**
   * Sealing must not be a broker's way to swap a key that the home knew while it was readable. In
   * the log of a founder whom it knew too, an admin may have removed that key since.
   */
  private void requireKnownKeys(FollowedLog log, Contacts.KnownProject project) {
    boolean knownFounder = contacts.memberWith(project, log.log().founder()).isPresent();
    for (MemberLog.Listed listed : log.log().members()) {
      Member member = listed.member();
      Pubkey known = contacts.identityOf(project, member.name()).orElse(member.pubkey());
      if (!known.equals(member.pubkey()) && !(knownFounder && log.log().hasRemoved(known))) {
        throw log.changed(
            ProjectNames.quoted(member.name()) + " has another key in its log than before.");
      }
    }
  }

  private FollowedLog loaded(Relay relay, Current current) {
    return current.loaded() != null
        ? current.loaded()
        : load(relay, current.pin().name(), current.pin().id());
  }

  private GroupKey currentKey(ProjectPin pin) {
    return store.read(
        sql -> {
          StoredLogs stored = new StoredLogs(sql);
          return stored
              .tip(pin.id())
              .flatMap(tip -> stored.secret(pin.id(), tip.key()))
              .orElseThrow(
                  () ->
                      ErrorCode.LOG_MOVED.because(
                          "The key of " + pin.name() + " has just changed. Try again."));
        });
  }
}
