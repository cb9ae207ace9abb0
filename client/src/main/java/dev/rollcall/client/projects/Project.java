package dev.rollcall.client.projects;

import dev.rollcall.client.internal.Cores;
import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.projects.Acquaintances;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.BotToken;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One project, as a member sees and runs it. None of this needs a handle. Safe for many threads.
 */
public final class Project {
  private final Foundation foundation;
  private final Relay relay;
  private final String name;
  private final Acquaintances known;

  Project(Foundation foundation, Relay relay, String name) {
    this.foundation = foundation;
    this.relay = relay;
    this.name = name;
    this.known = new Acquaintances(foundation.files(), name);
  }

  public ProjectInfo info() {
    return Brokers.info(relay, name);
  }

  public List<Member> members() {
    return List.of(get("/members", Member[].class));
  }

  /**
   * The members whose key is not the one that this home first saw. No mail passes until {@link
   * #trust}.
   */
  public List<String> changedKeys() {
    return known.meet(
        info().id(),
        members().stream()
            .collect(Collectors.toMap(Member::name, Member::pubkey, (one, other) -> one)));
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
    known.trust(info().id(), member, key);
  }

  /** For admins. Inviting a member again changes their role. */
  public Member invite(String member, Pubkey key, Member.Role role) {
    Member invited =
        post("/invite", new Member(ProjectNames.member(member), key, role), Member.class);
    known.trust(info().id(), invited.name(), key);
    return invited;
  }

  /** Ends a membership at once: one's own or, for admins, anyone's. Only an invite undoes it. */
  public Member remove(String member) {
    return post("/remove", Map.of("name", member), Member.class);
  }

  /** For admins. The bot's key is made here, and the token is its only copy. */
  public BotToken createBot(String bot) {
    SigningKey key = SigningKey.generate();
    return new BotToken(invite(bot, key.pubkey(), Member.Role.BOT).name(), key, relay.access());
  }

  public Member revokeBot(String bot) {
    return post("/remove", Map.of("name", bot, "bot", true), Member.class);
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
    return get("/requests/" + Agent.checked(id), WorkRequest.class).verify(name);
  }

  /** Oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return requests(
        name,
        state,
        request -> true,
        Integer.MAX_VALUE,
        path -> relay.call(Relay.Call.get(path), WorkRequest.Page.class));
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
    return new Watch(foundation, name, since, reader, relay::stream);
  }

  /**
   * For Rollcall's own higher layers: the broker that the project lives on. Not part of the API.
   */
  public Relay relay() {
    return relay;
  }

  AgentInfo trustedAgent(String agent) {
    AgentInfo.Recipient recipient =
        get("/agents/" + agent + "?for=mail", AgentInfo.Recipient.class);
    AgentInfo found = recipient.agent();
    if (!known
        .meet(recipient.projectId(), Map.of(found.owner(), found.address().pubkey()))
        .isEmpty()) {
      throw known.changeOf(found.owner());
    }
    return found;
  }

  /**
   * Reads pages until it has enough. A request that its author did not sign fails the whole list.
   */
  static List<WorkRequest> requests(
      String project,
      WorkRequest.@Nullable State state,
      Predicate<WorkRequest> test,
      int limit,
      Function<String, WorkRequest.Page> fetch) {
    List<WorkRequest> all = new ArrayList<>();
    String path =
        "/api/projects/"
            + project
            + "/requests?"
            + (state == null ? "" : "state=" + state + "&")
            + "after=";
    long after = 0;
    boolean more = true;
    while (more && all.size() < limit) {
      WorkRequest.Page page = fetch.apply(path + after);
      List<WorkRequest> wanted =
          page.requests().stream().filter(test).limit((long) limit - all.size()).toList();
      all.addAll(Cores.map(wanted, request -> Optional.of(request.verify(project))));
      after = page.requests().stream().mapToLong(WorkRequest::seq).max().orElse(after);
      more = page.more() && !page.requests().isEmpty();
    }
    return all;
  }

  private <T> T get(String path, Class<T> reply) {
    return relay.call(Relay.Call.get("/api/projects/" + name + path), reply);
  }

  private <T> T post(String path, Object body, Class<T> reply) {
    return relay.call(Relay.Call.post("/api/projects/" + name + path, body), reply);
  }
}
