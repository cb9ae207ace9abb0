package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Signers;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Begins a home's part in a sealed project: by founding it, by a line, or by a person's trust. */
public record SealedProjects(ProjectLogs logs) {

  public void create(Relay relay, String name, String member) {
    relay.require(Feature.LOGS);
    Member founder =
        new Member(ProjectNames.member(member), logs.identities().own(), Member.Role.ADMIN);
    start(relay, name, Hex.random(16), List.of(founder), false);
  }

  /** Seals a readable project and what it stores. It can be run again, to finish after a crash. */
  public void seal(Relay relay, String name, Supplier<List<AgentInfo>> storedAgents) {
    RelayLogs.retryIfMoved(
        () -> {
          ProjectPin pin = logs.refresh(relay, name);
          if (!pin.isSealed()) {
            List<Member> members = logs.readableMembers(relay, pin.known());
            List<String> changed = logs.contacts().changedKeys(pin.id());
            if (!changed.isEmpty()) {
              throw Members.keyChanged(name, changed.get(0));
            }
            start(relay, name, pin.id(), members, true);
          }
          return pin;
        });
    logs.sealing(relay, name, texts -> new Resealing(relay, texts).run(storedAgents));
    // The broker now rids its files of the plain texts, which takes a while.
    Relay.Call last =
        Relay.Call.post("/api/projects/" + name + "/reseal", Json.object().put("last", true));
    relay.call(last.heldAs("seal"), JsonNode.class);
  }

  /** Signs this identity in with a member's line. After a crash it can be run again. */
  public void accept(Relay relay, String name, Line.Anchor anchor, SigningKey invite) {
    Identities identities = logs.identities();
    RelayLogs.retryIfMoved(
        () -> {
          identities.refresh(relay, List.of(identities.own()));
          FollowedLog log = logs.load(relay, name, anchor.log());
          log.catchUp(anchor, null, invite);
          if (log.log().member(identities.own()).isEmpty()) {
            log.append(MemberLog.accept(invite, identities.sealingKeys().apply(identities.own())));
          }
          return log.save(null, false);
        });
  }

  /**
   * Takes what the relay shows under a name in place of what this home has seen. That never brings
   * back a member whom the home saw go: an admin removes them again, and others wait for that.
   */
  public void trust(Relay relay, String name) {
    try {
      logs.refresh(relay, name);
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.CHAIN_CHANGED) {
        throw e;
      }
      RelayLogs.retryIfMoved(() -> replace(relay, name));
    }
  }

  private void start(
      Relay relay, String name, String id, List<Member> members, boolean wasReadable) {
    logs.identities().refresh(relay, members.stream().map(Member::pubkey).toList());
    Change start = MemberLog.start(name, members, logs.identities().sealingKeys());
    FollowedLog log = new FollowedLog(logs, relay, name, new MemberLog(id));
    log.append(wasReadable ? start.with("was", "readable") : start);
    log.save(null, true);
  }

  private ProjectPin replace(Relay relay, String name) {
    JsonNode reply = ProjectLogs.heads(relay, name, null);
    String id = Json.text(reply, "id");
    if (logs.pins().stream()
        .anyMatch(other -> other.id().equals(id) && !other.name().equals(name))) {
      throw ErrorCode.RELAY_REFUSED.because("The broker gives " + name + " another project's id.");
    }
    if (!reply.path("heads").has(id)) {
      logs.forget(name);
      trustDevices(
          relay,
          logs.readableMembers(relay, new Contacts.KnownProject(id, name, relay.url())).stream()
              .map(Member::pubkey)
              .toList());
      return logs.refresh(relay, name);
    }
    FollowedLog log = new FollowedLog(logs, relay, name, new MemberLog(id));
    List<Entry> entries = log.takeOnTrust();
    trustDevices(relay, log.members());
    requireWholeDeviceLogs(log.log());
    log.openKeys(null);
    boolean admin =
        log.log()
            .member(logs.identities().own())
            .filter(own -> own.member().role() == Member.Role.ADMIN)
            .isPresent();
    for (Member back : broughtBack(log.log(), entries)) {
      if (!admin) {
        throw ErrorCode.NOT_ALLOWED.because(
            "The broker's history brings back %s, who was removed. Ask an admin of %s to remove them again first."
                .formatted(ProjectNames.quoted(back.name()), name));
      }
      if (log.log().member(back.pubkey()).isPresent()) {
        log.append(MemberLog.remove(back.pubkey()).withNewKey());
      }
    }
    // An admin's entry also vouches, to every other member, for those before it.
    if (admin || log.isKeyDue()) {
      log.append(Change.rotation());
    }
    return log.save(null, true);
  }

  /** The members who went after the two histories parted, and whom the relay's still has. */
  private List<Member> broughtBack(MemberLog theirs, List<Entry> entries) {
    MemberLog ours = new MemberLog(theirs.name());
    Set<Pubkey> gone = new HashSet<>();
    for (Entry entry : logs.store().read(sql -> new StoredLogs(sql).entries(theirs.name(), 0))) {
      if (entry.op().equals("remove") && !theirs.holds(entry.head())) {
        ours.members().forEach(one -> gone.add(one.member().pubkey()));
      }
      ours.apply(entry);
    }
    for (Entry entry : entries) {
      if (entry.op().equals("remove") && !ours.holds(entry.head())) {
        gone.remove(entry.key("member"));
      }
    }
    return theirs.members().stream()
        .map(MemberLog.Listed::member)
        .filter(member -> gone.contains(member.pubkey()) && ours.member(member.pubkey()).isEmpty())
        .toList();
  }

  /** Or the next key would be wrapped to one that a revoked device has. */
  private void requireWholeDeviceLogs(MemberLog log) {
    for (MemberLog.Listed one : log.members()) {
      try {
        Signers.requireKnown(logs.identities().log(one.member().pubkey()), one.wrappedTo());
      } catch (RollcallException e) {
        throw e.code() != ErrorCode.BAD_ENTRY
            ? e
            : ErrorCode.NOT_ALLOWED.because(
                "The broker holds back the latest changes to the devices of %s, perhaps a revocation, so it cannot be trusted. If it was restored, `rollcall device list` in their home mends that."
                    .formatted(ProjectNames.quoted(one.member().name())),
                e);
      }
    }
  }

  private void trustDevices(Relay relay, List<Pubkey> members) {
    OwnDevices devices = new OwnDevices(logs.identities(), logs.store(), logs.self());
    for (Pubkey member : members) {
      try {
        logs.identities().refresh(relay, List.of(member));
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.CHAIN_CHANGED) {
          throw e;
        }
        devices.trust(relay, member);
      }
    }
  }
}
