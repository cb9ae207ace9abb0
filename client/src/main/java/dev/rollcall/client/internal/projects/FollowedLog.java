package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.InviteProof;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Signers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A sealed project's log, loaded for one piece of work at one relay. Nothing of it is stored before
 * {@link #save}, and after a failure it is thrown away. Not thread-safe.
 */
final class FollowedLog {
  private final Self self;
  private final Store store;
  private final Identities identities;
  private final RelayLogs relay;
  private final String name;
  private final MemberLog log;
  private final List<Entry> unsaved = new ArrayList<>();
  private final Map<Pubkey, DeviceLog> devices = new HashMap<>();
  private Map<Pubkey, GroupKey> held;
  private RelayLogs.@Nullable Page page;

  FollowedLog(ProjectLogs logs, Relay relay, String name, MemberLog log) {
    this.self = logs.self();
    this.store = logs.store();
    this.identities = logs.identities();
    this.relay = new RelayLogs(relay);
    this.name = name;
    this.log = log;
    this.held =
        log.keys()
            .open(store.read(sql -> new StoredLogs(sql).secrets(log.name())), List.of(), List.of());
  }

  MemberLog log() {
    return log;
  }

  /**
   * Takes what the relay has beyond the log, and reads on in its members' own logs.
   *
   * @param anchor up to which entries need no proof of who signed them
   * @param heads the relay's, of the members' logs; null to ask for each
   * @param invite opens the log to a newcomer
   */
  void catchUp(
      Line.@Nullable Anchor anchor, @Nullable JsonNode heads, @Nullable SigningKey invite) {
    RelayLogs.Page read = read(invite);
    if (read != null) {
      unsaved.addAll(relay.catchUp(log, read, fresh -> apply(fresh, anchor, heads), remedy()));
    } else {
      identities.refresh(relay.relay(), members(), heads);
    }
    if (log.isEmpty() || (anchor != null && !log.holds(anchor.head()))) {
      throw changed("It lacks entries of the log of " + name + ".");
    }
    if (!log.project().equals(name)) {
      throw changed("It shows another project's log for " + name + ".");
    }
    openKeys(invite);
  }

  /** Takes the relay's log as it stands, into an empty one. Only its own rules are checked. */
  List<Entry> takeOnTrust() {
    RelayLogs.Page read = read(null);
    List<Entry> entries = read == null ? List.of() : RelayLogs.verify(read);
    entries.forEach(log::apply);
    if (log.isEmpty() || !log.project().equals(name)) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker shows no log of " + name + " that could be trusted.");
    }
    unsaved.addAll(entries);
    return entries;
  }

  void openKeys(@Nullable SigningKey invite) {
    List<SigningKey> own = new ArrayList<>(identities.openingKeys());
    if (invite != null) {
      own.add(invite);
    }
    List<GroupKey> stored = store.read(sql -> new StoredLogs(sql).secrets(log.name()));
    held = log.keys().open(stored, page == null ? List.of() : page.wraps(), own);
  }

  /** Gives the relay the entries and wraps that it lacks. The log must have been saved. */
  void restore() {
    long there = page == null ? 0 : page.head().seq();
    List<Entry> missing = store.read(sql -> new StoredLogs(sql).entries(log.name(), there));
    identities.refresh(relay.relay(), missing.isEmpty() ? Set.of() : Signers.namedIn(log, missing));
    relay.restore(log, missing, page == null ? Set.of() : page.lacking(), held);
  }

  /**
   * For a member whom the relay has lost. Without its start, the log brings no deleted project
   * back.
   */
  void restoreAllButTheStart() {
    List<Entry> rest = store.read(sql -> new StoredLogs(sql).entries(log.name(), 1));
    identities.refresh(relay.relay(), Signers.namedIn(log, rest));
    relay.restore(log, rest, Set.of(), held);
  }

  boolean isKeyDue() {
    return withKeyIfDue(Change.of("rotate")).newKey();
  }

  /** Writes an entry at the relay, with a new key if one is due. */
  void append(Change change) {
    Log.Written written =
        log.write(withKeyIfDue(change), identities.own(), self.key(), held, self.now());
    relay.append(written, Map.of());
    held.put(written.key().pubkey(), written.key());
    unsaved.add(written.entry());
  }

  /**
   * Stores the log with all that follows from it, unless another process is further.
   *
   * @param stamp the broker's, from before the log was read
   * @param replacing whether it takes the place of another history under the same id
   */
  ProjectPin save(@Nullable String stamp, boolean replacing) {
    long dueAt =
        isKeyDue()
            ? 0
            : log.invites().stream().mapToLong(Log::expiryOf).min().orElse(Long.MAX_VALUE);
    ProjectPin.Sealing sealing =
        new ProjectPin.Sealing(Line.Anchor.of(log), log.founder(), log.readableUntil());
    // A wrap that comes late moves no stamp.
    String settled = held.containsKey(log.keys().current()) ? stamp : null;
    ProjectPin pin = new ProjectPin(name, log.name(), relay.relay().url(), sealing, settled, dueAt);
    List<Contacts.KnownMember> members =
        log.members().stream()
            .map(
                one ->
                    new Contacts.KnownMember(
                        one.member().name(), one.member().pubkey(), one.owner()))
            .toList();
    store.commitDurably(
        sql -> {
          StoredLogs stored = new StoredLogs(sql);
          if (replacing) {
            stored.forget(log.name());
          }
          if (stored.save(log, unsaved, held.values())) {
            Contacts.noteSignedMembers(sql, pin.known(), members);
            pin.save(sql);
          }
          return pin;
        });
    unsaved.clear();
    return pin;
  }

  RollcallException changed(String how) {
    return relay.changed(how, remedy());
  }

  List<Pubkey> members() {
    return log.members().stream().map(one -> one.member().pubkey()).toList();
  }

  private RelayLogs.@Nullable Page read(@Nullable SigningKey invite) {
    ObjectNode proof = invite == null ? null : InviteProof.sign(log.name(), invite, self.pubkey());
    page = relay.read(Map.of(log.name(), log.length()), proof).get(log.name());
    return page;
  }

  // The identities' logs are read after the entries, so that they are never behind those.
  private void apply(List<Entry> fresh, Line.@Nullable Anchor anchor, @Nullable JsonNode heads) {
    int trusted =
        anchor == null
            ? 0
            : (int) Math.min(fresh.size(), Math.max(0, anchor.head().seq() - log.length()));
    fresh.subList(0, trusted).forEach(log::apply);
    List<Entry> rest = fresh.subList(trusted, fresh.size());
    Set<Pubkey> named = rest.isEmpty() ? Set.of() : Signers.namedIn(log, rest);
    List<Pubkey> others = members().stream().filter(member -> !named.contains(member)).toList();
    identities.refresh(relay.relay(), others, trusted > 0 ? null : heads);
    identities.refresh(relay.relay(), named);
    devices.clear();
    if (trusted > 0) {
      log.members()
          .forEach(one -> Signers.requireKnown(devicesOf(one.member().pubkey()), one.wrappedTo()));
    }
    Signers.apply(log, rest, this::devicesOf);
  }

  private Change withKeyIfDue(Change change) {
    return log.withKeyIfDue(change, held, self.now(), identities.sealingKeys(), this::devicesOf);
  }

  private DeviceLog devicesOf(Pubkey identity) {
    return devices.computeIfAbsent(identity, identities::log);
  }

  private String remedy() {
    return ProjectLogs.remedy(name);
  }
}
