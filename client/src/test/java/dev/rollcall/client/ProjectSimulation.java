package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One seeded story of a project whose members never paired: direct mail and requests, through a
 * faulty network, crashes, restarts and a member's removal.
 */
final class ProjectSimulation implements AutoCloseable {
  private static final int STEPS = 50;

  /** A direct message. A resend has the text of the first. */
  private record Letter(String id, Worker from, Worker to, String text) {}

  /** A member's agent, in one process after another. */
  private final class Worker {
    final String name;
    final Home home;
    final List<Message> read = new ArrayList<>();
    Rollcall process;

    Worker(String name, Path folder) {
      this.name = name;
      home = Home.at(folder.resolve(name));
      home.rename(name);
      open();
    }

    void open() {
      process =
          new SessionBuilder()
              .home(home)
              .session("work")
              .clock(clock)
              .relay(relay.url())
              .transport(network::around)
              .open();
    }

    Agent agent() {
      return Projects.of(process).agent();
    }

    void join() {
      Projects.of(process).join("shop", Joining.as(name).withCaps(List.of("work")));
    }

    void crash() {
      process.take(2, 1000);
      network.cut = true;
      process.close();
      network.cut = false;
      open();
      count.accept("client crashes");
    }

    void read() {
      agent().collect();
      process.fetch();
      try (Handover page = process.take(STEPS * 4, 1_000_000)) {
        read.addAll(page.messages());
        page.confirm();
      }
    }
  }

  private final Random random;
  private final Consumer<String> count;
  private final AtomicLong now = new AtomicLong(1_800_000_000_000L);
  private final InstantSource clock = () -> Instant.ofEpochMilli(now.get());
  private final Path database;
  private final TestRelay relay;
  private final FaultyNetwork network;
  private final List<Worker> workers;
  private final List<Letter> letters = new ArrayList<>();
  private final Map<String, Worker> authors = new LinkedHashMap<>();
  private final Map<String, Worker> holders = new HashMap<>();
  private final Set<String> writtenAfterRemoval = new HashSet<>();
  private Worker removed;

  ProjectSimulation(long seed, Path folder, Consumer<String> count) {
    random = new Random(new java.util.SplittableRandom(seed).nextLong());
    this.count = count;
    database = folder.resolve("relay.db");
    relay = new TestRelay(clock, settings -> settings.database(database));
    network = new FaultyNetwork(random.nextLong(), count);
    workers = Stream.of("ann", "ben", "cy").map(name -> new Worker(name, folder)).toList();
    Projects.of(workers.get(0).process).create("shop");
    workers
        .subList(1, 3)
        .forEach(worker -> project().invite(worker.name, worker.home.pubkey(), Member.Role.MEMBER));
    workers.forEach(Worker::join);
  }

  void run() {
    double faultRate = random.nextInt(3) * 0.1;
    int removalAt = random.nextInt(STEPS * 2);
    for (int step = 0; step < STEPS; step++) {
      network.faultRate = 0;
      if (step == removalAt) {
        removed = workers.get(2);
        project().remove(removed.name);
        count.accept("removals");
      }
      network.faultRate = faultRate;
      try {
        step(pick(workers), faultRate == 0);
      } catch (RollcallException refused) {
        assertThat(refused.code())
            .isIn(
                ErrorCode.RELAY_UNREACHABLE,
                ErrorCode.ACCESS_REVOKED,
                ErrorCode.UNKNOWN_AGENT,
                ErrorCode.UNKNOWN_PROJECT,
                ErrorCode.ALREADY_CLAIMED,
                ErrorCode.CLAIM_LOST,
                ErrorCode.REQUEST_CLOSED,
                ErrorCode.ALREADY_READ);
      }
    }
    network.faultRate = 0;
    List<Worker> members = workers.stream().filter(worker -> worker != removed).toList();
    for (int round = 0; round < 6; round++) {
      now.addAndGet(60_000);
      members.forEach(Worker::read);
    }
    members.forEach(this::checkMail);
    members.forEach(this::checkResults);
  }

  private void step(Worker worker, boolean brokerAnswers) {
    switch (random.nextInt(12)) {
      case 0, 1, 2 -> {
        Worker to = pick(workers);
        String text = "text " + random.nextLong();
        if (worker == removed) {
          writtenAfterRemoval.add(text);
        }
        sent(worker.process.send("shop/" + to.name, text), worker, to, text, brokerAnswers);
      }
      case 3, 4 -> worker.read();
      case 5 -> worker.crash();
      case 6 -> {
        if (!letters.isEmpty()) {
          Letter old = pick(letters);
          sent(
              old.from().process.resend(old.id(), null),
              old.from(),
              old.to(),
              old.text(),
              brokerAnswers);
        }
      }
      case 7 -> authors.put(worker.agent().post("cap:work", "job").id(), worker);
      case 8, 9, 10 -> {
        if (!authors.isEmpty()) {
          work(worker, pick(List.copyOf(authors.keySet())));
        }
      }
      default -> {
        now.addAndGet(random.nextInt(20) * 1000L);
        relay.restart(settings -> settings.database(database));
        count.accept("broker restarts");
      }
    }
  }

  private void sent(Sent sent, Worker from, Worker to, String text, boolean brokerAnswers) {
    boolean knowsOfRemoval = brokerAnswers || from == workers.get(0);
    assertThat(to == removed && from != removed && knowsOfRemoval)
        .as("sealed to a removed member")
        .isFalse();
    letters.add(new Letter(sent.id(), from, to, text));
    count.accept("sent");
  }

  private void work(Worker worker, String id) {
    worker.agent().claim(id);
    Worker before = holders.put(id, worker);
    assertThat(before == null || before == worker || before == removed)
        .as("one holder for a request")
        .isTrue();
    if (random.nextBoolean()) {
      worker.agent().complete(id, "result of " + id);
      count.accept("completed");
    }
  }

  /** Mail between members comes once and under its sender's name, and none from an ex-member. */
  private void checkMail(Worker reader) {
    List<Message> mail =
        reader.read.stream().filter(message -> message.kind() == Message.Kind.TEXT).toList();
    assertThat(mail)
        .extracting(Message::text)
        .doesNotHaveDuplicates()
        .noneMatch(writtenAfterRemoval::contains);
    for (Letter letter : letters) {
      if (letter.to() == reader && letter.from() != removed) {
        assertThat(mail)
            .filteredOn(message -> message.text().equals(letter.text()))
            .extracting(Message::peer)
            .containsExactly("shop/" + letter.from().name);
      }
    }
  }

  private void checkResults(Worker author) {
    for (WorkRequest done : author.agent().requests(WorkRequest.State.DONE)) {
      // A result that is collected after its signer's removal is told of without its words.
      boolean byRemoved = removed != null && removed.name.equals(done.holder());
      String withoutWords = "Your request " + Text.shortId(done.id()) + " has ended, but";
      assertThat(author.read)
          .map(Message::text)
          .filteredOn(
              text ->
                  text.endsWith("> " + done.result())
                      || (byRemoved && text.startsWith(withoutWords)))
          .as("one notice of a result, for its author")
          .hasSize(done.from().equals(author.name) ? 1 : 0);
    }
  }

  private Project project() {
    return Projects.of(workers.get(0).process).named("shop");
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public void close() {
    workers.forEach(worker -> worker.process.close());
    relay.close();
  }
}
