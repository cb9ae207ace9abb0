package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
  private final Relay relay;
  private final String name;
  private volatile Contacts.@Nullable KnownProject known;

  Project(ProjectsClient client, String name) {
    this.client = client;
    this.contacts = client.members().contacts();
    this.relay = client.members().brokerOf(name);
    this.name = name;
  }

  public ProjectInfo info() {
    return Brokers.info(relay, name);
  }

  /** The home remembers the key of each who is new to it. */
  public List<Member> members() {
    return client.members().refresh(relay, known());
  }

  /**
   * The members whose key, when last listed, was not the one that this home first saw. No mail
   * passes until {@link #trust}.
   */
  public List<String> changedKeys() {
    return contacts.changedKeys(known().id());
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
              + member
              + " under that key, so nothing was changed. Check both.");
    }
    contacts.trust(known(), member, key);
  }

  /** For admins. Inviting a member again changes their role. */
  public Member invite(String member, Pubkey key, Member.Role role) {
    Member invited =
        post("/invite", new Member(ProjectNames.member(member), key, role), Member.class);
    contacts.trust(known(), invited.name(), key);
    return invited;
  }

  /** Ends a membership at once: one's own or, for admins, anyone's. Only an invite undoes it. */
  public Member remove(String member) {
    Contacts.KnownProject project = known();
    return removed(post("/remove", Map.of("name", member), Member.class), project);
  }

  /** For admins. The bot's key is made here, and the token is its only copy. */
  public Line createBot(String bot) {
    SigningKey key = SigningKey.generate();
    String member = invite(bot, key.pubkey(), Member.Role.BOT).name();
    return new AccessClient(client.home(), client.relays())
        .tokenFor(new Line(Line.Purpose.BOT, relay.access(), key, member, name, null));
  }

  public Member revokeBot(String bot) {
    return removed(post("/remove", Map.of("name", bot, "bot", true), Member.class), known());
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
  }

  /** By name. */
  public List<AgentInfo> agents() {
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

  public AgentInfo agent(String agent) {
    return get("/agents/" + ProjectNames.agent(agent), AgentInfo.class);
  }

  /** By its id, or a prefix of it. */
  public WorkRequest request(String id) {
    return verify(List.of(get("/requests/" + Agent.checked(id), WorkRequest.class))).get(0);
  }

  /** Oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    List<WorkRequest> all = new ArrayList<>();
    requests(
        name,
        state,
        request -> true,
        Integer.MAX_VALUE,
        found -> all.addAll(verify(found)),
        path -> relay.call(Relay.Call.get(path), WorkRequest.Page.class));
    return all;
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

  /** Reads pages until it has enough, and hands over what it wants of each. */
  static void requests(
      String project,
      WorkRequest.@Nullable State state,
      Predicate<WorkRequest> test,
      int limit,
      Consumer<List<WorkRequest>> reader,
      Function<String, WorkRequest.Page> fetch) {
    int left = limit;
    String path =
        "/api/projects/"
            + project
            + "/requests?"
            + (state == null ? "" : "state=" + state + "&")
            + "after=";
    long after = 0;
    boolean more = true;
    while (more && left > 0) {
      WorkRequest.Page page = fetch.apply(path + after);
      List<WorkRequest> wanted = page.requests().stream().filter(test).limit(left).toList();
      reader.accept(wanted);
      left -= wanted.size();
      after = page.requests().stream().mapToLong(WorkRequest::seq).max().orElse(after);
      more = page.more() && !page.requests().isEmpty();
    }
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

  private List<WorkRequest> verify(List<WorkRequest> requests) {
    return client.members().verify(relay, known(), requests);
  }

  private Member removed(Member member, Contacts.KnownProject project) {
    contacts.noteNoMember(project, member.pubkey());
    return member;
  }

  private Contacts.KnownProject known() {
    Contacts.KnownProject project = known;
    if (project == null) {
      project = new Contacts.KnownProject(info().id(), name, relay.url());
      known = project;
    }
    return project;
  }

  private <T> T get(String path, Class<T> reply) {
    return relay.call(Relay.Call.get("/api/projects/" + name + path), reply);
  }

  private <T> T post(String path, Object body, Class<T> reply) {
    return relay.call(Relay.Call.post("/api/projects/" + name + path, body), reply);
  }
}
