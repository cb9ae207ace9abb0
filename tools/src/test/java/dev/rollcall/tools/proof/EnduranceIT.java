package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Home;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker and 20 busy sessions for 20 minutes, or {@code -Dminutes=N}. Nothing may creep up. */
@Tag("soak")
class EnduranceIT {
  private static final int SESSIONS = 20;
  private static final int SAMPLES = 10;
  private static final long PACE_NANOS = 20_000_000;

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final AtomicLong read = new AtomicLong();
  private final List<Colleague> members = new ArrayList<>();
  private final Random random = new Random(1);
  private String url;

  private record Colleague(Home home, Rollcall session, Projects projects) {}

  private record Sample(Vitals broker, Vitals clients, long databaseKib) {}

  @Test
  void heapThreadsFilesAndTheDatabaseStayFlat() throws IOException {
    User server = sandbox.user("server");
    Running broker =
        server
            .start("broker", "--json", "--db", "relay.db", "--listen", "127.0.0.1:0")
            .awaitOut("}");
    url = Json.parse(broker.out()).get("url").asText();
    String request = gatherTheTeam();

    List<Sample> samples = new ArrayList<>();
    long sent = 0;
    long period = TimeUnit.MINUTES.toNanos(Integer.getInteger("minutes", 20)) / SAMPLES;
    while (samples.size() < SAMPLES) {
      for (long end = System.nanoTime() + period; System.nanoTime() < end; sent++) {
        work(request, sent);
        LockSupport.parkNanos(PACE_NANOS);
      }
      long database = Files.size(server.folder().resolve("relay.db")) / 1024;
      samples.add(
          new Sample(Vitals.of(broker.process()), Vitals.of(ProcessHandle.current()), database));
      System.out.println(sent + " sent: " + samples.get(samples.size() - 1));
    }
    long all = sent;
    Awaitility.await().atMost(Running.PATIENCE).until(() -> read.get() >= all);

    List<Sample> early = samples.subList(0, SAMPLES / 2);
    List<Sample> late = samples.subList(SAMPLES / 2, SAMPLES);
    least(late, Sample::broker).requireAbout(least(early, Sample::broker));
    least(late, Sample::clients).requireAbout(least(early, Sample::clients));
    assertThat(late.get(late.size() - 1).databaseKib())
        .isLessThan(early.get(1).databaseKib() + 1024);
  }

  @AfterEach
  void leave() {
    members.forEach(member -> member.session().close());
  }

  /** The serial collector leaves some garbage in place at three of four collections. */
  private static Vitals least(List<Sample> samples, Function<Sample, Vitals> side) {
    return samples.stream().map(side).min(Comparator.comparingLong(Vitals::heapKib)).orElseThrow();
  }

  private String gatherTheTeam() {
    for (int i = 0; i < SESSIONS; i++) {
      Home home = Home.at(sandbox.folder("home" + i));
      Colleague member = start(home);
      members.add(member);
      if (i == 0) {
        member.projects().create("team");
      } else {
        members
            .get(0)
            .projects()
            .named("team")
            .invite("member" + i, home.pubkey(), Member.Role.MEMBER);
      }
      Agent agent =
          member.projects().join("team", Joining.as("agent" + i).withCaps(List.of("work")));
      if (i == 0) {
        fillTheLog(agent);
      }
    }
    return members.get(0).projects().agent().post("cap:work", "Pass it round.").id();
  }

  /** It grows by design until it reaches its bound. */
  private static void fillTheLog(Agent agent) {
    String id = agent.post("cap:work", "Fill the log.").id();
    for (int events = 0; events < ProjectLimits.LOG_EVENTS; events += 2) {
      agent.claim(id);
      agent.release(id);
    }
    agent.cancel(id);
  }

  private Colleague start(Home home) {
    Rollcall session =
        Rollcall.builder()
            .home(home)
            .session("s")
            .relay(url)
            .onMessage(mail -> read.addAndGet(mail.kind() == Message.Kind.TEXT ? 1 : 0))
            .start();
    Projects projects = Projects.of(session);
    projects.agent().follow(ended -> {}).setMode(PollMode.WORKING);
    return new Colleague(home, session, projects);
  }

  /** A message each time; now and then a claim, a look at the roster, or a session's restart. */
  private void work(String request, long step) {
    int turn = random.nextInt(SESSIONS);
    Colleague member = members.get(turn);
    int to = (turn + 1 + random.nextInt(SESSIONS - 1)) % SESSIONS;
    member.session().send(Draft.of("team/agent" + to, "x".repeat(1 + random.nextInt(2000))));
    Agent agent = member.projects().agent();
    if (step % 3 == 0) {
      agent.claim(request);
      agent.release(request);
    }
    if (step % 50 == 0) {
      member.session().discover();
    }
    if (step % 500 == 0) {
      member.session().close();
      members.set(turn, start(member.home()));
    }
  }
}
