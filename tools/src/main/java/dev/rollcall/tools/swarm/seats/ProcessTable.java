package dev.rollcall.tools.swarm.seats;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** This machine's processes at one moment, read once for any number of families. */
final class ProcessTable {
  private final Map<Long, List<Long>> byParent = new HashMap<>();
  private final Map<Long, List<Long>> bySession = new HashMap<>();

  ProcessTable() {
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      long pid = process.pid();
      process.parent().ifPresent(parent -> add(byParent, parent.pid(), pid));
      Procfs.stat(pid).ifPresent(stat -> add(bySession, stat.session(), pid));
    }
  }

  List<Long> childrenOf(long pid) {
    return byParent.getOrDefault(pid, List.of());
  }

  List<Long> sessionOf(long leader) {
    return bySession.getOrDefault(leader, List.of());
  }

  private static void add(Map<Long, List<Long>> index, long key, long pid) {
    index.computeIfAbsent(key, first -> new ArrayList<>()).add(pid);
  }
}
