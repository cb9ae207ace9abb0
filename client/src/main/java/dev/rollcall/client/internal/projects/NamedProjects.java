package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Does for all of a home's projects at once what a change of its identity's devices calls for. */
public record NamedProjects(ProjectLogs logs, Relays relays) implements ProjectKeys {
  @Override
  public List<Named> named() {
    return logs.pins().stream()
        .map(
            pin ->
                new Named(
                    pin.name(),
                    pin.id(),
                    pin.relay(),
                    pin.sealing() == null ? null : pin.sealing().anchor()))
        .toList();
  }

  @Override
  public void adopt(Named project) {
    String name = ProjectNames.project(project.name());
    ProjectPin pin =
        project.anchor() == null
            ? new ProjectPin(name, project.id(), project.relay(), null, null, 0)
            : ProjectPin.at(name, project.relay(), project.anchor());
    logs.store()
        .commitDurably(
            sql ->
                ProjectPin.of(sql, name)
                        .filter(own -> own.isSealed() || !pin.isSealed())
                        .isPresent()
                    ? 0
                    : pin.save(sql));
  }

  @Override
  public void followAll() {
    forEach(ProjectPin::isSealed, logs::refresh);
  }

  @Override
  public Map<String, RollcallException> renewKeys() {
    return forEach(
        ProjectPin::isSealed, (relay, name) -> logs.sealing(relay, name, texts -> texts));
  }

  @Override
  public List<String> addedBy(Collection<Pubkey> devices) {
    List<String> added = new ArrayList<>();
    for (ProjectPin pin : logs.pins()) {
      MemberLog log = logs.store().read(sql -> new StoredLogs(sql).load(new MemberLog(pin.id())));
      log.members().stream()
          .filter(
              one ->
                  devices.contains(one.addedBy())
                      && !one.member().pubkey().equals(logs.identities().own()))
          .forEach(one -> added.add(pin.name() + "/@" + one.member().name()));
    }
    return added;
  }

  @Override
  public List<String> pinnedBy(Collection<Pubkey> devices) {
    List<String> fallen = new ArrayList<>();
    forEach(
        pin -> true,
        (relay, name) ->
            new SignedBroadcasts(SignedWork.opening(logs, relay, name))
                .fallenPins(relay).stream()
                    .filter(pin -> devices.contains(pin.pubkey()))
                    .forEach(pin -> fallen.add(name + ": " + pin.text())));
    return fallen;
  }

  /** One project's failure spares the others. One that this identity has left is no failure. */
  private Map<String, RollcallException> forEach(
      Predicate<ProjectPin> test, BiConsumer<Relay, String> work) {
    Map<String, RollcallException> failures = new LinkedHashMap<>();
    for (ProjectPin pin : logs.pins()) {
      try {
        if (test.test(pin)) {
          work.accept(
              Brokers.at(relays, pin.relay()).orElseGet(() -> Brokers.of(relays, pin.name())),
              pin.name());
        }
      } catch (RollcallException e) {
        if (!ProjectLogs.saysNoMember(e)) {
          failures.put(pin.name(), e);
        }
      }
    }
    return failures;
  }
}
