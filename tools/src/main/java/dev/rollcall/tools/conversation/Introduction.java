package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.FolderAgents.Name;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells a new conversation, in one line, which agent it is or which worked in its folder, and what
 * that holds. The line rides along with a turn, and has nothing in it that another agent wrote.
 */
final class Introduction {
  private static final int HOLDS_SHOWN = 5;
  private static final long FRESH_MS = 60_000;

  // Plugins give a hook 500 ms. A line that is not ready comes after the next tool call.
  private static final long PATIENCE_MS = 300;

  // How long after /clear the former conversation's server may still be ending.
  private static final long CLEARING_MS = 10_000;

  private final ProjectPresence presence;
  private final InstantSource clock;
  private final FolderAgents folder;

  // Guarded by this. The line is null once it has been told, and empty if there is nothing to tell.
  private @Nullable CompletableFuture<String> line;
  private long askedMs;
  private long clearingUntilMs;
  private boolean askedBeforeJoining;
  private @Nullable Name own;
  private @Nullable String conversation;

  Introduction(Rollcall client, ProjectPresence presence, Path workingFolder, InstantSource clock) {
    this.presence = presence;
    this.clock = clock;
    folder = new FolderAgents(client, workingFolder);
    ask();
  }

  /** Notes an agent that has joined here, and keeps an untold line true. */
  synchronized void upkeep() {
    noteAgent();
    if (own == null && clock.millis() < clearingUntilMs) {
      followClear();
    }
    boolean stale = line != null && line.isDone() && clock.millis() - askedMs >= FRESH_MS;
    if (stale && !hasJoinedSince()) {
      ask();
    }
  }

  /** Called before the agent leaves. Returns what to run once it has. */
  synchronized Runnable ending() {
    noteAgent();
    Name last = own;
    return () -> folder.noteEnded(last);
  }

  HookAnswer addTo(HookAnswer answer, HostEvent event) {
    CompletableFuture<String> untold = lineFor(event);
    String words =
        untold == null
            ? null
            : untold
                .copy()
                .completeOnTimeout(
                    null,
                    event.kind() == Kind.OPERATOR_PROMPT ? PATIENCE_MS : 0,
                    TimeUnit.MILLISECONDS)
                .join();
    if (words == null || !take(untold) || words.isEmpty()) {
      return answer;
    }
    String rest = answer.forAgent() == null ? "" : "\n" + answer.forAgent();
    return new HookAnswer(HostEvent.NOTICE_MARK + " " + words + rest, answer.forPerson());
  }

  private synchronized @Nullable CompletableFuture<String> lineFor(HostEvent event) {
    if (event.fromSubagent() || event.kind() == Kind.OTHER) {
      return null;
    }
    if (conversation != null && !conversation.equals(event.conversation())) {
      // A session with a fixed id has outlasted /clear, but its model's memory has not.
      ask();
    } else if (hasJoinedSince()) {
      // Joining has said more.
      line = null;
    }
    conversation = event.conversation();
    if (event.kind() == Kind.OPENED
        && event.detail().equals(HostEvent.CLEARED)
        && ownName() == null) {
      clearingUntilMs = clock.millis() + CLEARING_MS;
      followClear();
    }
    return event.kind() == Kind.OPERATOR_PROMPT || event.kind() == Kind.TOOL_FINISHED ? line : null;
  }

  private boolean hasJoinedSince() {
    return askedBeforeJoining && presence.joinedHere();
  }

  private void noteAgent() {
    Name before = own;
    own = ownName();
    if (own != null && !own.equals(before)) {
      folder.noteJoined(own);
    }
  }

  /** Some hosts start a new server on /clear, so the agent has left, and joins again. */
  private void followClear() {
    FolderAgents.Ended ended = folder.takeEnded();
    Name former = ended == null ? null : ended.agent();
    clearingUntilMs = ended == null ? clearingUntilMs : 0;
    if (former != null) {
      askedBeforeJoining = false;
      line = CompletableFuture.supplyAsync(() -> rejoin(former)).exceptionally(failure -> "");
    }
  }

  private String rejoin(Name former) {
    AgentInfo agent = lookUp(former).findAny().orElse(null);
    if (agent == null || runs(agent)) {
      return about(List.of(former));
    }
    presence
        .projects()
        .join(former.project(), Joining.as(former.agent()).withManaged(agent.managed()));
    presence.noteJoined();
    return aboutSelf(former);
  }

  private synchronized boolean take(@Nullable CompletableFuture<String> told) {
    boolean current = line == told;
    line = current ? null : line;
    return current;
  }

  private synchronized void ask() {
    askedMs = clock.millis();
    Name self = ownName();
    askedBeforeJoining = self == null;
    List<Name> others = self == null ? folder.latest() : List.of();
    line =
        self == null && others.isEmpty()
            ? CompletableFuture.completedFuture("")
            : CompletableFuture.supplyAsync(() -> self != null ? aboutSelf(self) : about(others))
                .exceptionally(failure -> "");
  }

  private String aboutSelf(Name self) {
    List<String> held = lookUp(self).map(AgentInfo::holds).findAny().orElse(List.of());
    return "You are the agent "
        + self
        + (held.isEmpty()
            ? "."
            : ", and hold " + listed(held) + ". Rollcall's claim_request tool shows each again.");
  }

  private String about(List<Name> names) {
    String agents =
        names.stream()
            .flatMap(
                name ->
                    lookUp(name)
                        .filter(it -> it.ageMs() < Limits.MAX_TTL_MS)
                        .map(it -> describe(name, it)))
            .collect(Collectors.joining(" "));
    return agents.isEmpty()
        ? ""
        : agents + " Take a name with Rollcall's join_project tool only if your user asks.";
  }

  private static String describe(Name name, AgentInfo agent) {
    return "The agent "
        + name
        + (runs(agent)
            ? " works in this folder, in another conversation,"
            : " worked in this folder,")
        + " and holds "
        + (agent.holds().isEmpty() ? "nothing" : listed(agent.holds()))
        + ".";
  }

  private static boolean runs(AgentInfo agent) {
    return agent.state() != AgentInfo.State.OFFLINE && !agent.silent();
  }

  /** Empty if its name or project has gone, or its broker does not answer. */
  private Stream<AgentInfo> lookUp(Name name) {
    try {
      return Stream.of(presence.projects().named(name.project()).agent(name.agent()));
    } catch (RollcallException unknown) {
      return Stream.empty();
    }
  }

  private static String listed(List<String> ids) {
    List<String> shown = ids.stream().map(id -> Text.shortId(Envelope.requireId(id))).toList();
    return (ids.size() == 1 ? "the request " : "the requests ")
        + Units.firstOf(shown, HOLDS_SHOWN, ", ");
  }

  private @Nullable Name ownName() {
    Joined joined = presence.held();
    return joined == null ? null : new Name(joined.project(), joined.name());
  }
}
