package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Backups;
import dev.rollcall.broker.DatabaseLocation;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One seeded story of a sealed project whose members and devices come and go, through a faulty
 * network, crashes and restores. No key that has gone opens what is written afterwards, and nobody
 * else is locked out.
 */
final class MembershipSimulation implements AutoCloseable {
  private static final int STEPS = 30;
  private static final String ADMIN = "ann";

  /** One home of a person, in one process after another. */
  private final class Device {
    final String person;
    final String name = "d" + devices.size();
    final HomeFolder home = (HomeFolder) Home.at(folder.resolve(name));
    Rollcall process;

    /** The requests and letters that were written after it was revoked or removed. */
    List<String> writtenSince;

    Device(String person) {
      this.person = person;
      home.rename(person);
      open();
      devices.add(this);
    }

    void open() {
      process =
          new SessionBuilder()
              .home(home)
              .session("work")
              .clock(clock)
              .relay(relay.url())
              .transport(real -> overhear(network.around(real)))
              .open();
    }

    void crash() {
      network.cut = true;
      process.close();
      network.cut = false;
      open();
      count.accept("client crashes");
    }

    Project shop() {
      return Projects.of(process).named("shop");
    }

    Agent join() {
      return Projects.of(process).join("shop", Joining.as(name));
    }
  }

  private final Random random;
  private final Path folder;
  private final Consumer<String> count;
  private final AtomicLong now = new AtomicLong(1_800_000_000_000L);
  private final InstantSource clock = () -> Instant.ofEpochMilli(now.get());
  private final Path database;
  private final TestRelay relay;
  private final FaultyNetwork network;
  private final Outsider outsider;
  private final List<Device> devices = new ArrayList<>();
  private final Map<String, Line> recoveryLines = new HashMap<>();

  /** By a request's or a letter's id, each key that it left a home under. */
  private final Map<String, Set<Pubkey>> sealedTo = new ConcurrentHashMap<>();

  private final String project;
  private final double faultRate;
  private Path backup;

  /** It stays so, since those who have gone can bring the other branch back after any restore. */
  private boolean forked;

  MembershipSimulation(long seed, Path folder, Consumer<String> count) {
    random = new Random(new SplittableRandom(seed).nextLong());
    this.folder = folder;
    this.count = count;
    database = folder.resolve("relay.db");
    relay = new TestRelay(clock, settings -> settings.database(database));
    network = new FaultyNetwork(random.nextLong(), count);
    outsider = new Outsider(database);
    faultRate = random.nextInt(3) * 0.04;
    project = Projects.of(new Device(ADMIN).process).create("shop").id();
  }

  void run() {
    admit();
    admit();
    backUp(0);
    for (int step = 1; step <= STEPS; step++) {
      Device device = pick(standing());
      switch (random.nextInt(16)) {
        case 0, 1, 2 -> post(device);
        case 3, 4 -> write(device, pick(standing()));
        case 5, 6, 7 -> link(device);
        case 8, 9, 10 -> revoke(device);
        case 11 -> remove(device.person);
        case 12 -> admit();
        case 13 -> backUp(step);
        case 14 -> restore();
        default -> now.addAndGet(random.nextInt(20) * 60_000L);
      }
      outsider.copyWraps();
    }
    checkNobodyIsLockedOut();
    checkWhatTheGoneCanOpen();
  }

  private void post(Device author) {
    author.join();
    String id = Envelope.newId();
    written(id);
    insist(
        author,
        () -> Projects.of(author.process).agent().post("cap:work", "job", Duration.ofDays(1), id));
  }

  /** Unlike the other steps, this is done once: the home sends again by itself. */
  private void write(Device from, Device to) {
    to.join();
    from.join();
    network.faultRate = faultRate;
    try {
      written(from.process.send("shop/" + to.name, "letter").id());
    } catch (RollcallException lost) {
      assertThat(lost.code()).isEqualTo(ErrorCode.RELAY_UNREACHABLE);
    }
    network.faultRate = 0;
    from.process.sync();
  }

  private void written(String id) {
    gone().forEach(device -> device.writtenSince.add(id));
  }

  /** By the person's recovery line, at times, and else by a line from this device. */
  private void link(Device inviter) {
    Line line = recoveryLines.get(inviter.person);
    if (line == null || random.nextInt(4) > 0) {
      Devices.Invitation invitation = insist(inviter, () -> inviter.process.devices().invite());
      line = invitation.invite();
      recoveryLines.putIfAbsent(inviter.person, invitation.recovery());
      assertThat(recoveryLines.get(inviter.person)).as("a recovery line").isNotNull();
    }
    Device added = new Device(inviter.person);
    Devices.Link link = added.process.devices().link(line, added.name);
    assertThat(link.problems()).isEmpty();
    if (link.recovery() != null) {
      recoveryLines.put(added.person, link.recovery());
      count.accept("recoveries");
    }
    count.accept("links");
  }

  private void revoke(Device revoker) {
    List<Device> others = standingOf(revoker.person);
    others.remove(revoker);
    if (others.isEmpty()) {
      return;
    }
    String key = pick(others).home.pubkey().toString();
    try {
      insist(revoker, () -> revoker.process.devices().revoke(key, List.of()));
    } catch (RollcallException outranked) {
      assertThat(outranked).hasMessageContaining("outranks");
    }
    for (Devices.Device listed : revoker.process.devices().list()) {
      others.stream()
          .filter(other -> listed.revoked() && listed.key().equals(other.home.pubkey()))
          .forEach(fallen -> goes(fallen, "revocations"));
    }
  }

  private void admit() {
    Device admin = pick(standingOf(ADMIN));
    Device newcomer = new Device("p" + devices.size());
    if (random.nextBoolean()) {
      Pubkey key = newcomer.home.pubkey();
      insist(admin, () -> admin.shop().invite(newcomer.person, key, Member.Role.MEMBER));
    } else {
      Line line = admin.shop().inviteLine(newcomer.person, Member.Role.MEMBER);
      insist(newcomer, () -> Projects.of(newcomer.process).accept(line));
    }
  }

  /** By an admin, or by the member. */
  private void remove(String person) {
    if (person.equals(ADMIN)) {
      return;
    }
    Device remover = pick(standingOf(random.nextBoolean() ? ADMIN : person));
    try {
      insist(remover, () -> remover.shop().remove(person));
    } catch (RollcallException doneAtFirstTry) {
      assertThat(doneAtFirstTry.code()).isIn(ErrorCode.UNKNOWN_MEMBER, ErrorCode.ACCESS_REVOKED);
    }
    standingOf(person).forEach(device -> goes(device, "removed devices"));
  }

  private void goes(Device device, String how) {
    device.writtenSince = new ArrayList<>();
    count.accept(how);
  }

  private void backUp(int step) {
    backup = folder.resolve("backup" + step);
    Backups.backup(DatabaseLocation.file(database), backup);
  }

  /**
   * The homes come back in any order, those that have gone too, and only read at first. One may
   * have to wait for another that has seen more.
   */
  private void restore() {
    Device admin = pick(standingOf(ADMIN));
    admin.shop().info();
    relay.close();
    Backups.restore(backup, DatabaseLocation.file(database));
    relay.restart(settings -> settings.database(database));
    forked |= random.nextBoolean() && writesFirst(pick(devices));
    List<Device> order = new ArrayList<>(devices);
    for (int round = 0; round < 2; round++) {
      Collections.shuffle(order, random);
      for (Device device : order) {
        try {
          device.process.devices().list();
          device.shop().info();
        } catch (RollcallException notYet) {
          count.accept("refused after a restore: " + notYet.code());
        }
      }
    }
    standing().forEach(this::mendDeviceLog);
    if (forked) {
      mendFork(admin);
    }
    standing().forEach(device -> device.shop().info());
    count.accept("restores");
  }

  /** A home that has not seen the latest entries forks the log by this. */
  private boolean writesFirst(Device device) {
    try (Relay raw = relay.connect(device.home)) {
      OpenSession.projectsOf(device.process)
          .members()
          .logs()
          .write(raw, "shop", log -> Optional.of(Change.rotation()));
      return true;
    } catch (RollcallException refused) {
      return false;
    }
  }

  /**
   * A device that finds its identity's key missing makes one unasked, which forks the log if
   * another home has seen more. As the manual says, the owner trusts first, and then the others.
   */
  private void mendDeviceLog(Device device) {
    try {
      device.process.devices().list();
    } catch (RollcallException refused) {
      assertThat(refused.code()).isEqualTo(ErrorCode.CHAIN_CHANGED);
      String identity = device.home.identity().toString();
      device.process.devices().trust(identity);
      standing().forEach(other -> other.process.devices().trust(identity));
      // Each branch has its own key, and has told the project of it.
      forked = true;
      count.accept("device logs forked");
    }
  }

  /** As the manual says: an admin trusts first, and invites those whom the fork has lost. */
  private void mendFork(Device admin) {
    admin.shop().trust();
    for (Device device : standing()) {
      Member.Role role = device.person.equals(ADMIN) ? Member.Role.ADMIN : Member.Role.MEMBER;
      admin.shop().invite(device.person, device.home.identity(), role);
      device.shop().trust();
    }
    count.accept("writes straight after a restore");
  }

  /** Runs a command over the faulty network. If that fails, its process dies, and it is rerun. */
  private <T> T insist(Device device, Supplier<T> command) {
    network.faultRate = faultRate;
    try {
      return command.get();
    } catch (RollcallException e) {
      network.faultRate = 0;
      if (e.code() != ErrorCode.RELAY_UNREACHABLE) {
        throw e;
      }
      device.crash();
      return command.get();
    } finally {
      network.faultRate = 0;
    }
  }

  private void checkNobodyIsLockedOut() {
    standing().forEach(this::post);
    Relay.Call all = Relay.Call.get("/api/projects/shop/requests");
    for (Device device : standing()) {
      try (Relay raw = relay.connect(device.home)) {
        assertThat(device.shop().requests(null))
            .as("what %s can read", device.name)
            .hasSameSizeAs(raw.call(all, WorkRequest.Page.class).requests());
      }
      assertThat(device.shop().members())
          .extracting(Member::name)
          .hasSameElementsAs(standing().stream().map(one -> one.person).toList());
    }
  }

  private void checkWhatTheGoneCanOpen() {
    outsider.copyWraps();
    outsider.copyLogs();
    for (Device device : gone()) {
      String identity = device.home.identity().toString();
      List<GroupKey> held = new ArrayList<>();
      for (String log : List.of(identity, project)) {
        held.addAll(
            OpenSession.projectsOf(device.process)
                .members()
                .store()
                .read(sql -> new StoredLogs(sql).secrets(log)));
      }
      Set<Pubkey> opened = outsider.opensWith(device.home.key(), held, identity);
      sealedTo.forEach(
          (id, keys) -> {
            boolean later = device.writtenSince.contains(id);
            boolean opens = !Collections.disjoint(keys, opened);
            assertThat(later && opens).as("%s opens %s", device.name, id).isFalse();
            if (later || opens) {
              count.accept(later ? "later texts kept from the gone" : "earlier texts opened");
            }
          });
    }
  }

  private Relay overhear(Relay real) {
    Intercept noting =
        (route, arguments, proceed) -> {
          if (route.equals("send")) {
            for (Object item : (List<?>) arguments[0]) {
              Relay.Parcel parcel = (Relay.Parcel) item;
              note(parcel.id(), Envelope.unverified(Json.parse(parcel.payload())).sealedTo());
            }
          } else if (route.equals("call") && arguments[0].toString().equals("/api/requests")) {
            var body = Json.parse(Json.bytes(((Relay.Call) arguments[0]).body()));
            note(Json.text(body, "id"), GroupKey.namedIn(Json.text(body, "text")).orElseThrow());
          }
          return proceed.get();
        };
    return noting.around(real);
  }

  private void note(String id, Pubkey key) {
    sealedTo.computeIfAbsent(id, any -> ConcurrentHashMap.newKeySet()).add(key);
  }

  private List<Device> standing() {
    return devices.stream().filter(device -> device.writtenSince == null).toList();
  }

  private List<Device> standingOf(String person) {
    return new ArrayList<>(standing().stream().filter(one -> one.person.equals(person)).toList());
  }

  private List<Device> gone() {
    return devices.stream().filter(device -> device.writtenSince != null).toList();
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public void close() {
    devices.forEach(device -> device.process.close());
    relay.close();
  }
}
