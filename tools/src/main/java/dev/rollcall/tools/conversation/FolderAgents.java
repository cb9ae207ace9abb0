package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.system.ProcessId;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The home's note of which agents worked in a folder, for its later conversations. */
final class FolderAgents {
  private static final int KEPT = 3;
  private static final Register EMPTY = new Register(List.of(), null);

  record Name(String project, String agent) {
    @Override
    public String toString() {
      return project + "/" + agent;
    }
  }

  /**
   * The conversation that ended last.
   *
   * @param host the id of the process that had started its server
   * @param agent null if it was in no project
   */
  record Ended(long host, @Nullable Name agent) {}

  /**
   * @param agents the latest first
   */
  record Register(List<Name> agents, @Nullable Ended ended) {}

  private final long host = ProcessId.parentPid();
  private final FolderNote<Register> note;

  FolderAgents(Rollcall client, Path workingFolder) {
    note = new FolderNote<>(client.home(), workingFolder, ".agents.json", Register.class, EMPTY);
  }

  List<Name> latest() {
    return note.read().agents();
  }

  void noteJoined(Name agent) {
    change(
        before ->
            new Register(
                Stream.concat(Stream.of(agent), before.agents().stream())
                    .distinct()
                    .limit(KEPT)
                    .toList(),
                before.ended()));
  }

  void noteEnded(@Nullable Name agent) {
    if (!latest().isEmpty()) {
      change(before -> new Register(before.agents(), new Ended(host, agent)));
    }
  }

  /** The conversation that ended last, if it was this host's. Only one caller gets it. */
  @Nullable Ended takeEnded() {
    if (!isOurs(note.read().ended())) {
      return null;
    }
    Ended taken =
        change(was -> isOurs(was.ended()) ? new Register(was.agents(), null) : was).ended();
    return isOurs(taken) ? taken : null;
  }

  private boolean isOurs(@Nullable Ended ended) {
    return ended != null && ended.host() == host;
  }

  /** Returns what it held before. A conversation goes on without the note. */
  private Register change(UnaryOperator<Register> edit) {
    try {
      return note.change(edit);
    } catch (RollcallException e) {
      LoggerFactory.getLogger(FolderAgents.class).debug("The folder's agents were not noted", e);
      return EMPTY;
    }
  }
}
