package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A swarm grows, drains its pool and shrinks, while its controller is killed twice. The controller
 * and the seats are real processes. The broker's clock times them, and is moved past the holds.
 */
class DrainIT {
  private static final int REQUESTS = 30;
  private static final int QUOTA = 4;
  private static final Duration HOLD = Duration.ofSeconds(90);

  // Seats start work together, so that the first ones leave some for the last.
  private static final String AT_THE_GATE =
      "echo $$ >>started; until [ -e go ]; do sleep 0.1; done; exec \"$@\"";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User admin = sandbox.user("alice").with(ControllerSettings.TICK_SECONDS, "1");

  @AfterEach
  void endSeats() throws InterruptedException {
    Team.endSeats(admin);
  }

  @Test
  @Tag("slow")
  void aWorkerOnTheLibrary() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    drain(
        java,
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        System.getProperty("java.class.path"),
        SmallWorker.class.getName());
  }

  @Test
  @Tag("soak")
  void theManualsShellWorker() throws Exception {
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/swarm.md"));
    int start = manual.indexOf("#!/bin/sh");
    drain("sh", "-c", manual.substring(start, manual.indexOf("```", start)));
  }

  private void drain(String... worker) throws Exception {
    sandbox.startBroker();
    try (Rollcall client = Rollcall.builder().home(Home.from(admin.env())).open()) {
      Projects projects = Projects.of(client);
      projects.create("web");
      Project project = projects.named("web");
      Agent boss = projects.join("web", Joining.as("boss"));
      List<String> posted =
          IntStream.range(0, REQUESTS)
              .mapToObj(n -> boss.post("cap:build", "job " + n).id())
              .toList();
      String init = "swarm web init --quota " + QUOTA + " --cap build --seat-memory 1MiB --";
      admin.ok(
          Stream.of(init.split(" "), new String[] {"sh", "-c", AT_THE_GATE, "seat"}, worker)
              .flatMap(Stream::of)
              .toArray(String[]::new));
      Swarm swarm = Swarms.of(client).named("web");

      Running controller = admin.start("controller", "run", "--json").awaitOut("\n");
      sandbox.clock().advance(HOLD);
      // The first seat has joined, and the pass is about to start its process.
      until(() -> !events(project, "swarm_launch").isEmpty());
      controller.kill();
      controller = admin.start("controller", "run", "--json");
      until(() -> started().size() >= QUOTA);

      Files.createFile(admin.folder().resolve("go"));
      until(() -> !events(project, "request_claimed").isEmpty());
      controller.kill();
      controller = admin.start("controller", "run", "--json");
      until(() -> events(project, "request_done").size() >= REQUESTS);

      sandbox.clock().advance(HOLD);
      until(() -> swarm.record().status().capacity().seats() == 0);
      until(
          () ->
              started().stream()
                  .noneMatch(
                      pid ->
                          ProcessHandle.of(pid)
                              .filter(it -> it.info().command().isPresent())
                              .isPresent()));
      controller.stop().exited(0);

      assertThat(started()).hasSize(QUOTA);
      assertThat(events(project, "swarm_stop")).hasSize(QUOTA);
      for (String once : List.of("request_claimed", "request_done")) {
        assertThat(events(project, once))
            .extracting(Event::request)
            .containsExactlyInAnyOrderElementsOf(posted);
      }
      SwarmRecord record = swarm.record();
      assertThat(record.history().stream().mapToInt(SwarmRecord.Sample::seats).max())
          .hasValue(QUOTA);
      assertThat(record.status().findings()).isEmpty();
    }
  }

  private List<Long> started() throws IOException {
    Path file = admin.folder().resolve("started");
    return Files.exists(file)
        ? Files.readAllLines(file).stream().map(Long::valueOf).toList()
        : List.of();
  }

  private static List<Event> events(Project project, String type) {
    List<Event> all = new ArrayList<>();
    project.events(null, all::add);
    return all.stream().filter(event -> event.type().equals(type)).toList();
  }

  private static void until(Callable<Boolean> condition) {
    await()
        .atMost(Running.PATIENCE.multipliedBy(2))
        .pollInterval(Duration.ofMillis(10))
        .until(condition);
  }
}
