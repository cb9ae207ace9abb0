package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.ProjectLogs;
import dev.rollcall.client.internal.projects.ProjectPin;
import dev.rollcall.client.internal.projects.ProjectTexts;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SealedProjects;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One project, as a member sees and runs it. None of this needs a handle. Safe for many threads.
 */
public final class Project {
  private final ProjectsClient client;
  private final Contacts contacts;
  private final ProjectLogs logs;
  private final Relay relay;
  private final String name;

  Project(ProjectsClient client, String name) {
    this.client = client;
    this.contacts = client.members().contacts();
    this.logs = client.logs();
    this.relay = client.members().brokerOf(name);
    this.name = name;
  }

  /** The relay that its name leads to, of all that may have a project of that name. */
  public RelayUrl relay() {
    return relay.url();
  }

  /** Whether it is sealed, and by whom, is what this home has verified. */
  public ProjectInfo info() {
    ProjectPin.Sealing sealing = logs.refresh(relay, name).sealing();
    ProjectInfo said = Brokers.info(relay, name);
    return sealing == null ? said.readable() : said.sealedBy(sealing.founder());
  }

  /** The home remembers the key of each who is new to it. */
  public List<Member> members() {
    ProjectPin pin = pin();
    return pin.isSealed()
        ? logs.read(relay, name).members().stream()
            .map(MemberLog.Listed::member)
            .sorted(Comparator.comparing(member -> Naming.fold(member.name())))
            .toList()
        : logs.readableMembers(relay, pin.known());
  }

  /**
   * The members whose key, when last listed, was not the one that this home first saw. No mail
   * passes until {@link #trust}.
   */
  public List<String> changedKeys() {
    return contacts.changedKeys(pin().id());
  }

  /** Takes a member's new key, which a person has got from them. */
  public void trust(String member, Pubkey key) {
    if (members().stream()
        .noneMatch(
            listed ->
                listed.pubkey().equals(key)
                    && Naming.fold(listed.name()).equals(Naming.fold(member)))) {
      throw ErrorCode.UNKNOWN_MEMBER.because(
          "The broker does not list "
              + ProjectNames.quoted(member)
              + " under that key, so nothing was changed. Check both.");
    }
    contacts.trust(pin().known(), member, key);
  }

  /**
   * Takes the history that the broker shows under this name, after {@code CHAIN_CHANGED}. It brings
   * back nobody whom this home saw removed.
   */
  public ProjectInfo trust() {
    new SealedProjects(logs).trust(relay, name);
    return info();
  }

  /** For admins. Seals a readable project, with its present members and all that it stores. */
  public ProjectInfo seal() {
    new SealedProjects(logs).seal(relay, name, this::storedAgents);
    return info();
  }

  /** For admins. Inviting a member again changes their role. */
  public Member invite(String member, Pubkey key, Member.Role role) {
    Member wanted = new Member(ProjectNames.member(member), key.requireUsable(), role);
    ProjectPin pin = pin();
    if (!pin.isSealed()) {
      Member invited = post("/invite", wanted, Member.class);
      Afterwards.attempt(() -> contacts.trust(pin.known(), invited.name(), key));
      return invited;
    }
    Identities identities = logs.identities();
    identities.refresh(relay, List.of(key));
    logs.write(
        relay,
        name,
        log ->
            Optional.of(MemberLog.add(wanted, identities.log(key).sealingKey()))
                .filter(
                    add ->
                        log.member(key)
                            .filter(listed -> listed.member().equals(wanted))
                            .isEmpty()));
    return wanted;
  }

  /**
   * For admins. Makes a line with which one newcomer lets themselves in, at the relay too, within 7
   * days.
   */
  public Line inviteLine(String member, Member.Role role) {
    String newcomer = ProjectNames.member(member);
    SigningKey invite = SigningKey.generate();
    Function<MemberLog, Optional<Change>> change =
        log -> Optional.of(MemberLog.invite(invite.pubkey(), newcomer, role, client.self().now()));
    Line.Anchor anchor = pin().isSealed() ? Line.Anchor.of(logs.write(relay, name, change)) : null;
    return line(Line.Purpose.MEMBER, invite, newcomer, anchor);
  }

  /**
   * Ends a membership at once: one's own or, for admins, anyone's. Only an invite undoes it. In a
   * sealed project their bots go too, and nothing more is sealed to any of them.
   */
  public Member remove(String member) {
    return remove(member, false);
  }

  /** For admins. The bot's key is made here, and the token is its only copy. */
  public Line createBot(String bot) {
    SigningKey key = SigningKey.generate();
    String member = invite(bot, key.pubkey(), Member.Role.BOT).name();
    Line.Anchor anchor =
        Optional.ofNullable(pin().sealing()).map(ProjectPin.Sealing::anchor).orElse(null);
    return line(Line.Purpose.BOT, key, member, anchor);
  }

  public Member revokeBot(String bot) {
    return remove(bot, true);
  }

  /**
   * For admins. Names the repository whose people may join, or proves access to it.
   *
   * @param minAccess as before, unless it is given
   * @param repoToken as in {@link Projects#create(String, Repository, AccessLevel, String)}
   */
  public ProjectInfo setRepository(
      Repository repo, @Nullable AccessLevel minAccess, @Nullable String repoToken) {
    return post(
        "/repository", repositoryBody(relay, repo, minAccess, repoToken), ProjectInfo.class);
  }

  /** Frees an agent's name, for its owner or an admin. */
  public void release(String agent) {
    post("/agents/" + ProjectNames.agent(agent) + "/release", Map.of(), Object.class);
  }

  /** For admins. Its agents, pool and log go with it. */
  public void delete() {
    post("/delete", Map.of(), Object.class);
    logs.forget(name);
  }

  /** By name. */
  public List<AgentInfo> agents() {
    List<AgentInfo> stored = storedAgents();
    ProjectTexts texts = logs.opening(relay, name);
    return stored.stream().map(agent -> open(texts, agent)).toList();
  }

  public AgentInfo agent(String agent) {
    AgentInfo stored = get("/agents/" + ProjectNames.agent(agent), AgentInfo.class);
    return open(logs.opening(relay, name), stored);
  }

  /** Its requests, with this member as the author of what is posted. */
  public Board board() {
    return new Board(new PoolCalls(client, relay, name, null));
  }

  /** By its id, or a prefix of it. */
  public WorkRequest request(String id) {
    return board().request(id);
  }

  /** Oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return requests(state, request -> true, Integer.MAX_VALUE);
  }

  /** The oldest that pass a test. It reads no further than it must. */
  public List<WorkRequest> requests(
      WorkRequest.@Nullable State state, Predicate<WorkRequest> test, int limit) {
    return board().requests(state, test, limit);
  }

  /** Hands over the events after this number, or with null all that are kept. */
  public void events(@Nullable Long since, Consumer<Event> reader) {
    Long after = since;
    Event.Page page;
    do {
      page = get("/log?since=" + Objects.toString(after, ""), Event.Page.class);
      for (Event event : page.events()) {
        reader.accept(event);
        after = event.seq();
      }
    } while (page.more() && !page.events().isEmpty());
  }

  /** Follows the events after this number, for as long as this identity is a member. */
  public Watch watch(long since, Consumer<Event> reader) {
    return new Watch(client.newPoll(), name, since, reader, relay::stream);
  }

  static ObjectNode repositoryBody(
      Relay relay,
      @Nullable Repository repo,
      @Nullable AccessLevel minAccess,
      @Nullable String repoToken) {
    Brokers.requireSafeFor(repoToken, relay);
    return Json.object()
        .putPOJO("repo", repo)
        .putPOJO("min_access", minAccess)
        .put("repo_token", repoToken == null ? null : Joining.checkedToken(repoToken));
  }

  private Line line(
      Line.Purpose purpose, SigningKey key, String member, Line.@Nullable Anchor anchor) {
    return new AccessClient(client.home(), client.relays())
        .tokenFor(new Line(purpose, relay.access().withoutToken(), key, member, name, anchor));
  }

  private Member remove(String member, boolean bot) {
    ProjectPin pin = pin();
    if (!pin.isSealed()) {
      Member removed = post("/remove", Map.of("name", member, "bot", bot), Member.class);
      Afterwards.attempt(() -> contacts.noteNoMember(pin.known(), removed.pubkey()));
      return removed;
    }
    List<Member> leaving = new ArrayList<>(1);
    logs.write(
        relay,
        name,
        log -> {
          leaving.add(0, listed(log, member, bot));
          Pubkey identity = leaving.get(0).pubkey();
          Change removal = MemberLog.remove(identity);
          // A leaver's own key would be of no use, so the next writer makes one.
          return Optional.of(
              identity.equals(logs.identities().own()) ? removal : removal.withNewKey());
        });
    return leaving.get(0);
  }

  private Member listed(MemberLog log, String member, boolean bot) {
    String quoted = ProjectNames.quoted(ProjectNames.member(member));
    Member found =
        log.named(member)
            .map(MemberLog.Listed::member)
            .orElseThrow(
                () ->
                    ErrorCode.UNKNOWN_MEMBER.because(
                        "%1$s has no member named %2$s. `rollcall project members %1$s` lists them."
                            .formatted(name, quoted)));
    if (bot && found.role() != Member.Role.BOT) {
      throw ErrorCode.UNKNOWN_MEMBER.because(
          quoted + " is not a bot. `rollcall project remove` removes a person.");
    }
    return found;
  }

  /**
   * In a sealed project the log names an agent's owner, and a former member's card is not shown.
   */
  private AgentInfo open(ProjectTexts texts, AgentInfo stored) {
    if (!texts.pin().isSealed()) {
      return stored;
    }
    return contacts
        .memberWith(texts.pin().known(), stored.address().pubkey())
        .map(
            owner ->
                stored.with(
                    owner.name(),
                    texts.tryOpen("card/" + stored.name(), stored.card()).orElse(""),
                    Optional.ofNullable(stored.prompt())
                        .flatMap(asked -> texts.tryOpen("prompt/" + stored.name(), asked))
                        .orElse(null)))
        .orElseGet(() -> stored.with("(former member)", "", null));
  }

  private List<AgentInfo> storedAgents() {
    List<AgentInfo> all = new ArrayList<>();
    AgentInfo.Page page;
    do {
      page =
          get(
              "/agents?after=" + (all.isEmpty() ? "" : all.get(all.size() - 1).name()),
              AgentInfo.Page.class);
    } while (all.addAll(page.agents()) && page.more());
    return all;
  }

  /** A project never stops being sealed, so only a readable one needs a look. */
  private ProjectPin pin() {
    return logs.sealedPin(name).orElseGet(() -> logs.refresh(relay, name));
  }

  private <T> T get(String path, Class<T> reply) {
    return relay.call(Relay.Call.get("/api/projects/" + name + path), reply);
  }

  private <T> T post(String path, Object body, Class<T> reply) {
    return relay.call(Relay.Call.post("/api/projects/" + name + path, body), reply);
  }
}
