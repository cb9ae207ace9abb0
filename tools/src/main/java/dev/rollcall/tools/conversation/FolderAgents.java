package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The home's note of which agents worked in a folder, for its later conversations. */
final class FolderAgents {
  private static final int KEPT = 3;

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

  private final long host = ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L);
  private final PrivateFolder folder;
  private final String file;

  FolderAgents(Rollcall client, Path workingFolder) {
    folder = new PrivateFolder(client.home().folder()).child("folders");
    file = InheritedMail.keyOf(workingFolder) + ".agents.json";
  }

  List<Name> latest() {
    return read().agents();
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
    if (!isOurs(read().ended())) {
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
      return folder.locked(
          () -> {
            Register before = read();
            folder.replace(file, Json.string(edit.apply(before)));
            return before;
          });
    } catch (RollcallException e) {
      LoggerFactory.getLogger(FolderAgents.class).debug("The folder's agents were not noted", e);
      return new Register(List.of(), null);
    }
  }

  private Register read() {
    try {
      return Json.parse(Files.readAllBytes(folder.path().resolve(file)), Register.class);
    } catch (IOException | RollcallException absentOrDamaged) {
      return new Register(List.of(), null);
    }
  }
}
