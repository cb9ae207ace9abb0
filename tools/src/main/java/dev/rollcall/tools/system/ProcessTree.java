package dev.rollcall.tools.system;

import dev.rollcall.tools.system.ProcessTable.Row;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** A {@link DetachedProcess} and all that it started, also after it has ended itself. */
public final class ProcessTree {
  private static final Duration TO_DIE = Duration.ofSeconds(2);
  private static final long POLL_MS = 50;

  private final ProcessId root;
  private final Set<ProcessId> members = new LinkedHashSet<>();
  private ProcessTable table;

  /** Notes who belongs to it now, so that they are still known once their parent has ended. */
  public ProcessTree(ProcessId root, ProcessTable table) {
    this.root = root;
    this.table = table;
    members.add(root);
    gather();
  }

  /** Asks them all to end, and kills what is left after the grace. */
  public static void stop(Collection<ProcessTree> trees, Duration grace)
      throws InterruptedException {
    if (!trees.isEmpty()) {
      signal(trees, ProcessHandle::destroy, grace);
      signal(trees, ProcessHandle::destroyForcibly, TO_DIE);
    }
  }

  /** Whether any of them ran when it was made or, if it has been stopped, after that. */
  public boolean isAlive() {
    return members.stream().anyMatch(table::runs);
  }

  private static void signal(
      Collection<ProcessTree> trees, Consumer<ProcessHandle> signal, Duration patience)
      throws InterruptedException {
    lookAgain(trees);
    for (ProcessTree tree : trees) {
      tree.gather();
      tree.members.stream()
          .filter(tree.table::runs)
          .forEach(member -> ProcessHandle.of(member.pid()).ifPresent(signal));
    }
    // They need not be our children, so there is nothing to wait on.
    long deadline = System.nanoTime() + patience.toNanos();
    while (trees.stream().anyMatch(ProcessTree::isAlive) && System.nanoTime() - deadline < 0) {
      Thread.sleep(POLL_MS);
      lookAgain(trees);
    }
  }

  private static void lookAgain(Collection<ProcessTree> trees) {
    ProcessTable now = trees.iterator().next().table.readAgain();
    trees.forEach(tree -> tree.table = now);
  }

  /** Goes by living members alone, since the id of one that has ended may be another's by now. */
  private void gather() {
    members.addAll(table.markedBy(root));
    Set<Long> living = new HashSet<>();
    members.stream().filter(table::runs).forEach(member -> living.add(member.pid()));
    for (int known = 0; known < living.size(); ) {
      known = living.size();
      for (Row row : table.rows()) {
        if (living.contains(row.parent()) || living.contains(row.leader())) {
          living.add(row.id().pid());
          members.add(row.id());
        }
      }
    }
    // A seat may run `swarm stop` itself, which must live to stop the others.
    members.removeIf(member -> member.pid() == ProcessHandle.current().pid());
  }
}
