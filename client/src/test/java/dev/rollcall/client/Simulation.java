package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * One seeded story: real clients and real brokers, a faulty network, crashes, and clocks that jump.
 */
final class Simulation implements AutoCloseable {
  private static final int STEPS = 60;
  private static final int HEALING_ROUNDS = 12;

  private final Random random;
  private final Path folder;
  private final Consumer<String> count;
  private final AtomicLong now = new AtomicLong(1_800_000_000_000L);
  private final Promises promises = new Promises();
  private final List<Site> sites = new ArrayList<>();
  private final List<Agent> agents = new ArrayList<>();
  private final Pubkey stranger;

  /** A relay, and the network on the way to it. */
  private final class Site {
    final FaultyNetwork network = new FaultyNetwork(random.nextLong(), count);
    final Path file =
        random.nextInt(3) == 0 ? null : folder.resolve("relay" + sites.size() + ".db");
    final int queueCap = random.nextInt(4) == 0 ? 3 : 1024;
    final TestRelay relay = new TestRelay(clock(new AtomicLong()), this::configure);
    byte[] backup;

    Broker.Builder configure(Broker.Builder settings) {
      promises.relaysLostMail |= queueCap < STEPS;
      return file == null
          ? settings.queueCap(queueCap)
          : settings.queueCap(queueCap).database(file);
    }

    void restart() throws IOException {
      relay.close();
      if (file == null) {
        promises.relaysLostMail = true;
      } else if (backup == null) {
        backup = Files.readAllBytes(file);
      } else if (random.nextBoolean()) {
        Files.write(file, backup);
        promises.relaysLostMail = true;
        count.accept("backups restored");
      }
      now.addAndGet(random.nextInt(3) * 1000L);
      relay.restart(this::configure);
      count.accept("broker restarts");
    }
  }

  /** A session, in one process after another. */
  private final class Agent {
    final Home home;
    final Address address;
    final AtomicLong skewMs;
    Rollcall process;

    Agent(Home home, String session, AtomicLong skewMs) {
      this.home = home;
      this.address = new Address(home.pubkey(), session);
      this.skewMs = skewMs;
      open();
    }

    void open() {
      SessionBuilder builder =
          new SessionBuilder().home(home).session(address.sessionId()).clock(clock(skewMs));
      sites.forEach(site -> builder.relay(site.relay.url()));
      Iterator<Site> inOrder = sites.iterator();
      process = builder.transport(relay -> inOrder.next().network.around(relay)).open();
    }

    /** Ends in the middle of a handover, without a word to any relay. */
    void crash() {
      process.take(2, 1000);
      sites.forEach(site -> site.network.cut = true);
      process.close();
      sites.forEach(site -> site.network.cut = false);
      open();
      count.accept("client crashes");
    }

    void read(int limit) {
      try (Handover page = process.take(limit, 100_000)) {
        page.messages().forEach(message -> promises.handedOver(message, address, stranger));
        page.confirm();
      }
    }
  }

  Simulation(long seed, Path folder, Consumer<String> count) {
    // Neighbouring seeds would otherwise begin with the same choices.
    this.random = new Random(new java.util.SplittableRandom(seed).nextLong());
    this.folder = folder;
    this.count =
        event -> {
          synchronized (count) {
            count.accept(event);
          }
        };
    do {
      sites.add(new Site());
    } while (sites.size() < 2 && random.nextInt(5) == 0);
    Home alice = Home.at(folder.resolve("alice"));
    Home bob = Home.at(folder.resolve("bob"));
    Home carol = Home.at(folder.resolve("carol"));
    alice.peers().add("bob", bob.pubkey());
    bob.peers().add("alice", alice.pubkey());
    stranger = carol.pubkey();
    AtomicLong bobsSkew = new AtomicLong();
    agents.addAll(
        List.of(
            new Agent(alice, "a", new AtomicLong()),
            new Agent(bob, "b1", bobsSkew),
            new Agent(bob, "b2", bobsSkew),
            new Agent(carol, "c", new AtomicLong())));
  }

  void run() throws IOException {
    sites.forEach(site -> site.network.faultRate = random.nextInt(4) * 0.1);
    for (int step = 0; step < STEPS; step++) {
      step(pick(agents));
    }
    sites.forEach(site -> site.network.faultRate = 0);
    agents.forEach(agent -> agent.skewMs.set(0));
    for (int round = 0;
        round < HEALING_ROUNDS
            && promises.letters.stream()
                .anyMatch(letter -> letter.lasting() && mail(letter).status().isOpen());
        round++) {
      calmRound(Duration.ofMinutes(30));
    }
    promises.letters.forEach(letter -> promises.checkHealed(letter, mail(letter), stranger));
    calmRound(Duration.ofDays(8));
    for (Promises.Letter letter : promises.letters) {
      observe(letter);
      promises.checkEnded(letter, mail(letter));
      count.accept("ended " + mail(letter).status());
    }
  }

  private void step(Agent agent) throws IOException {
    switch (random.nextInt(20)) {
      case 0, 1, 2, 3, 4, 5 -> send(agent, pick(agents.subList(0, 3)));
      case 6, 7, 8, 9 -> agent.process.fetch();
      case 10, 11, 12 -> agent.read(1 + random.nextInt(4));
      case 13 -> agent.process.sync();
      case 14 -> agent.crash();
      case 15 -> resend();
      case 16 -> {
        if (random.nextBoolean()) {
          pick(sites).restart();
        }
      }
      case 17 -> {
        agent.skewMs.set(pick(List.of(0, 0, 0, 2, -2, 10, -10, 90, -90)) * 60_000L);
        count.accept("clock jumps");
      }
      default -> now.addAndGet(pick(List.of(1, 20, 600, 7200)) * 1000L);
    }
    if (!promises.letters.isEmpty()) {
      observe(pick(promises.letters));
    }
  }

  private void send(Agent from, Agent to) {
    boolean lasting = random.nextInt(4) > 0;
    String text = "text " + promises.letters.size();
    Draft draft =
        Draft.of(to.address.toString(), text)
            .withTtl(lasting ? Duration.ofDays(7) : Duration.ofMinutes(30));
    promises.sent(from.process.send(draft), from.address, text, lasting);
    count.accept("sent");
  }

  private void resend() {
    Promises.Letter old = promises.letters.isEmpty() ? null : pick(promises.letters);
    if (old != null && mail(old).status() != Status.READ) {
      try {
        promises.sent(
            agent(old.from()).process.resend(old.id(), null),
            old.from(),
            old.text(),
            old.lasting());
        count.accept("resent");
      } catch (RollcallException refused) {
        // A resend first takes in receipts.
        assertThat(refused.code()).isEqualTo(ErrorCode.ALREADY_READ);
        assertThat(mail(old).status()).isEqualTo(Status.READ);
        observe(old);
      }
    }
  }

  private void calmRound(Duration later) {
    now.addAndGet(later.toMillis());
    for (int exchange = 0; exchange < 2; exchange++) {
      for (Agent agent : agents) {
        agent.process.fetch().require();
        agent.read(STEPS * 2);
      }
    }
  }

  private void observe(Promises.Letter letter) {
    Rollcall recipient = agent(letter.to()).process;
    promises.observe(
        letter,
        mail(letter),
        () ->
            recipient.history(null, letter.text(), STEPS * 2).stream()
                // History shows a message and its resends as one.
                .anyMatch(mail -> !mail.outgoing() && letter.text().equals(mail.text())));
  }

  private Mail mail(Promises.Letter letter) {
    return agent(letter.from()).process.status(letter.id());
  }

  private Agent agent(Address address) {
    return agents.stream().filter(agent -> agent.address.equals(address)).findAny().orElseThrow();
  }

  private InstantSource clock(AtomicLong skewMs) {
    return () -> Instant.ofEpochMilli(now.get() + skewMs.get());
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public void close() {
    agents.forEach(agent -> agent.process.close());
    sites.forEach(site -> site.relay.close());
  }
}
