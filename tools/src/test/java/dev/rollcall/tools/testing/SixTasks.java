package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.WorkRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A feature of six tasks in the checkout {@code shop}. The first seat to try task 4 hangs. */
public record SixTasks(User owner) {
  /** For each task, the indexes of those that it comes after. */
  public static final List<List<Integer>> AFTER =
      List.of(List.of(), List.of(), List.of(), List.of(0, 1), List.of(2), List.of(3, 4));

  // The first three wait for each other, so that each has a seat of its own.
  private static final String WORK =
      """
      set -e
      echo "$ROLLCALL_AGENT" >"task-$1"
      touch "$HOME/began-$1"
      until [ -e "$HOME/began-1" -a -e "$HOME/began-2" -a -e "$HOME/began-3" ]; do sleep 0.2; done
      if [ "$1" = 4 ] && [ ! -e "$HOME/hung" ]; then
        echo "$ROLLCALL_AGENT" >"$HOME/hanging"; mv "$HOME/hanging" "$HOME/hung"; sleep 600
      fi
      git add "task-$1"; git commit -qm "Do task $1"
      echo "Built $2"
      """;

  /** Commits {@code work.sh NUMBER ID}, which does a task. */
  public void prepare() throws IOException {
    Files.writeString(
        Files.createDirectories(owner.folder().resolve("shop")).resolve("work.sh"), WORK);
    owner
        .shell(
            """
        cd shop && git init -q && git config user.name Ann && git config user.email ann@example.org
        git add work.sh && git commit -qm Begin""")
        .exited(0);
  }

  public boolean hasHung() {
    return Files.exists(owner.folder().resolve("hung"));
  }

  /** Kills the program of the seat that hangs, and returns the seat's name. */
  public String killTheHungSeat() throws IOException {
    String name = Files.readString(owner.folder().resolve("hung")).strip();
    Json.parse(Files.readAllBytes(owner.home().resolve("swarms/shop/state.json")))
        .path("seats")
        .valueStream()
        .filter(seat -> seat.path("name").asText().equals(name))
        .flatMap(
            seat -> ProcessHandle.of(seat.at("/process/pid").asLong()).orElseThrow().children())
        .forEach(ProcessHandle::destroyForcibly);
    return name;
  }

  public static List<Event> events(Project project) {
    List<Event> events = new ArrayList<>();
    project.events(null, events::add);
    return events;
  }

  /** Checks the order, the commits and what is left, once the swarm has been stopped. */
  public void check(Project project) throws IOException {
    List<WorkRequest> tasks = project.requests(WorkRequest.State.DONE);
    assertThat(tasks).hasSize(AFTER.size());
    List<String> ids = tasks.stream().map(WorkRequest::id).toList();
    Set<Integer> done = new HashSet<>();
    List<Integer> claimed = new ArrayList<>();
    for (Event event : events(project)) {
      if (event.type().equals("request_claimed")) {
        claimed.add(ids.indexOf(event.request()));
        assertThat(done.containsAll(AFTER.get(ids.indexOf(event.request())))).isTrue();
      } else if (event.type().equals("request_done")) {
        done.add(ids.indexOf(event.request()));
      }
    }
    assertThat(claimed).containsExactlyInAnyOrder(0, 1, 2, 3, 3, 4, 5);
    assertThat(tasks.subList(0, 3)).extracting(WorkRequest::holder).doesNotHaveDuplicates();

    for (int n = 1; n <= tasks.size(); n++) {
      WorkRequest task = tasks.get(n - 1);
      String[] where =
          task.result()
              .replaceFirst("(?s).*Worktree: branch (.*), commit (.*), all committed", "$1 $2")
              .split(" ");
      String show =
          "cd shop && git merge-base --is-ancestor %2$s %1$s && git show %2$s:task-%3$d"
              .formatted(where[0], where[1], n);
      assertThat(owner.shell(show).exited(0).out()).isEqualToIgnoringWhitespace(task.holder());
    }
    try (var kept = Files.list(owner.folder().resolve("shop.worktrees"))) {
      assertThat(kept.toList())
          .singleElement()
          .satisfies((Path path) -> assertThat(path.resolve("task-4")).exists());
    }
  }
}
