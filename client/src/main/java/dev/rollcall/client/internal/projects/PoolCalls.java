package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Calls about one project's requests. What they return is as the broker stores it.
 *
 * @param handle that of the agent that makes them; null for the home's member
 */
public record PoolCalls(
    ProjectsClient client, Relay relay, String project, @Nullable SavedHandle handle) {
  public static final BiPredicate<SignedWork, WorkRequest> ANY = (work, request) -> true;

  private static final int OPENED_AT_LEAST = 32;

  public static PoolCalls asAgent(ProjectsClient client) {
    return as(client, client.link().requireHandle());
  }

  public static PoolCalls as(ProjectsClient client, SavedHandle handle) {
    return new PoolCalls(client, client.link().relay(handle), handle.joined().project(), handle);
  }

  public <T> T call(Relay.Call call, Class<T> reply) {
    return handle == null ? relay.call(call, reply) : client.link().call(handle, call, reply);
  }

  /** By its id, or a prefix of it. */
  public WorkRequest stored(String id) {
    return about(id, Relay.Call.get(projectPath() + "/requests/" + checked(id)));
  }

  public WorkRequest post(String id, Object body) {
    return about(id, Relay.Call.post(ownPath("requests"), body));
  }

  public WorkRequest move(String id, String verb, Object body) {
    return about(id, Relay.Call.post(ownPath("requests") + "/" + checked(id) + "/" + verb, body));
  }

  /**
   * Reads pages until it has enough, and hands over what it wants of each, opened.
   *
   * @param query empty, or parameters that each end in {@code &}
   * @param mayPass sees each as it is stored. Verifying is most of the work, so this spares it for
   *     those that cannot pass the test.
   */
  public void read(
      String query,
      BiPredicate<SignedWork, WorkRequest> mayPass,
      BiPredicate<SignedWork, WorkRequest> test,
      int limit,
      Consumer<WorkRequest> reader) {
    int left = limit;
    long after = 0;
    boolean more = true;
    while (more && left > 0) {
      WorkRequest.Page page =
          call(
              Relay.Call.get(projectPath() + "/requests?" + query + "after=" + after),
              WorkRequest.Page.class);
      SignedWork work = opening();
      List<WorkRequest> unopened =
          Parallel.map(
              page.requests(), it -> Optional.of(it).filter(one -> mayPass.test(work, one)));
      while (left > 0 && !unopened.isEmpty()) {
        int count = Math.min(Math.max(left, OPENED_AT_LEAST), unopened.size());
        List<WorkRequest> wanted =
            work.openAll(unopened.subList(0, count)).stream()
                .filter(it -> test.test(work, it))
                .limit(left)
                .toList();
        wanted.forEach(reader);
        left -= wanted.size();
        unopened = unopened.subList(count, unopened.size());
      }
      after = page.requests().stream().mapToLong(WorkRequest::seq).max().orElse(after);
      more = page.more() && !page.requests().isEmpty();
    }
  }

  /** The oldest that pass both tests: the first as they are stored, the second once opened. */
  public List<WorkRequest> find(
      String query, Predicate<WorkRequest> mayPass, Predicate<WorkRequest> test, int limit) {
    List<WorkRequest> found = new ArrayList<>();
    read(query, (work, it) -> mayPass.test(it), (work, it) -> test.test(it), limit, found::add);
    return found;
  }

  /** The oldest that are open to an agent, but for those that it would give back once claimed. */
  public List<WorkRequest> offers(String agent, int limit) {
    List<WorkRequest> offers = new ArrayList<>();
    read("state=open&for=" + agent + "&", ANY, SignedWork::mayTake, limit, offers::add);
    return offers;
  }

  /** Opens a request that has just been fetched. */
  public WorkRequest open(WorkRequest stored) {
    return opening().open(stored);
  }

  /** As {@link ProjectLogs#opening}. */
  public SignedWork opening() {
    return SignedWork.opening(client.logs(), relay, project);
  }

  /** As {@link ProjectLogs#sealing}. */
  public <T> T sealing(Function<SignedWork, T> write) {
    ProjectLogs logs = client.logs();
    try {
      return logs.sealing(relay, project, texts -> write.apply(new SignedWork(logs, texts)));
    } catch (RollcallException e) {
      if (handle != null && ProjectLogs.saysNoMember(e)) {
        // The handle's own refusal says what to do next.
        client.link().post(handle, "/api/heartbeat", Map.of());
      }
      throw e;
    }
  }

  /** As {@link Transfers#whileUploaded}. */
  public <T> T attaching(List<Path> files, Function<List<Attachment>, T> write) {
    return client.attachments().transfers().whileUploaded(relay, files, write);
  }

  /** Notes whether the agent still awaits a request of its own. */
  public WorkRequest noted(WorkRequest request) {
    if (handle != null
        && (request.state().isFinal() || request.from().equals(handle.joined().name()))) {
      client.news().noteState(handle, request);
    }
    return request;
  }

  public UnansweredCalls unanswered(String subject) {
    return new UnansweredCalls(
        client.members().store(),
        client.self(),
        (handle == null ? project : handle.mailbox()) + " " + subject);
  }

  public String projectPath() {
    return "/api/projects/" + project;
  }

  /** Where the agent, or else the member, posts such things. */
  public String ownPath(String things) {
    return (handle == null ? projectPath() : "/api") + "/" + things;
  }

  private WorkRequest about(String id, Relay.Call call) {
    WorkRequest answer = call(call, WorkRequest.class);
    if (!answer.id().startsWith(checked(id))) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker answered with another request than was asked for.");
    }
    return answer;
  }

  private static String checked(String id) {
    String folded = Naming.fold(id);
    if (!folded.matches("[0-9a-f]{1,32}")) {
      throw ErrorCode.UNKNOWN_REQUEST.because(
          "A request's id is 32 hex digits, or the first of them. `rollcall requests` lists them.");
    }
    return folded;
  }
}
