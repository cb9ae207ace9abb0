package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Attachments;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.ProjectPin;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SealedProjects;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's way into projects. Safe for many threads; it ends with the session.
 *
 * <pre>{@code
 * Agent agent = Projects.of(session).join("shop", Joining.as("reviewer").withCaps(List.of("review")));
 * while (agent.await(Duration.ofHours(12)) != Wake.TIMEOUT) {
 *   // Complete what agent.claimNext() gives, and read the mail.
 * }
 * }</pre>
 */
public final class Projects {
  /**
   * A project, and where it is.
   *
   * @param info null if its relay does not answer
   */
  public record Listing(String name, RelayUrl relay, @Nullable ProjectInfo info) {}

  private final Rollcall session;
  private final ProjectsClient client;

  private Projects(Rollcall session) {
    this.session = session;
    client = OpenSession.projectsOf(session);
  }

  /** A view: all that it knows is the session's. */
  public static Projects of(Rollcall session) {
    return new Projects(session);
  }

  /**
   * Makes a sealed project on the first relay. Its first admin is this identity, under its own
   * name.
   */
  public ProjectInfo create(String name) {
    return create(name, null, null);
  }

  /**
   * Makes a project whose broker says who is a member, and whose texts programs can read by HTTP.
   */
  public ProjectInfo createReadable(String name) {
    return createReadable(name, null, null, null);
  }

  /**
   * Makes a readable project that also admits whoever has access to a repository.
   *
   * @param minAccess write, unless it is given
   */
  public ProjectInfo create(
      String name, @Nullable Repository repo, @Nullable AccessLevel minAccess) {
    return create(name, repo, minAccess, null);
  }

  /**
   * @param repoToken proves the caller's access, without which others do not find the project by
   *     its repository. The broker does not keep it.
   */
  public ProjectInfo create(
      String name,
      @Nullable Repository repo,
      @Nullable AccessLevel minAccess,
      @Nullable String repoToken) {
    if (repo != null) {
      return createReadable(name, repo, minAccess, repoToken);
    }
    new SealedProjects(client.logs())
        .create(client.relays().all().get(0), ProjectNames.project(name), client.home().name());
    return named(name).info();
  }

  /**
   * Becomes the member that a line is for, at its relay, which must be one of this session's. It
   * can be run again.
   */
  public ProjectInfo accept(Line line) {
    if (line.purpose() != Line.Purpose.MEMBER || line.project() == null) {
      throw ErrorCode.BAD_INVITE.because(
          "This invite is not for a member of a project. Ask an admin for one that is.");
    }
    String name = ProjectNames.project(line.project());
    Relay relay =
        Brokers.at(client.relays(), line.relay().url())
            .orElseThrow(
                () ->
                    ErrorCode.BAD_INVITE.because(
                        "The invite is for "
                            + line.relay().url()
                            + ", which is not among this session's relays. Add that relay first."));
    if (line.anchor() != null) {
      new SealedProjects(client.logs()).accept(relay, name, line.anchor(), line.key());
    }
    client.logs().refresh(relay, name);
    return named(name).info();
  }

  /** This identity's projects, on the relays that answer. */
  public List<ProjectInfo> list() {
    Relays.Answers<List<Listing>> answers = askForListings();
    answers.reach().require();
    return answers.values().stream()
        .flatMap(List::stream)
        .map(listing -> asPinned(Objects.requireNonNull(listing.info())))
        .toList();
  }

  /** The same with their relays, and also those last seen on a relay that does not answer. */
  public List<Listing> listings() {
    Relays.Answers<List<Listing>> answers = askForListings();
    List<Listing> all = new ArrayList<>();
    for (Listing said : answers.values().stream().flatMap(List::stream).toList()) {
      all.add(
          new Listing(said.name(), said.relay(), asPinned(Objects.requireNonNull(said.info()))));
    }
    client.logs().pins().stream()
        .filter(pin -> answers.reach().problems().containsKey(pin.relay()))
        .forEach(pin -> all.add(new Listing(pin.name(), pin.relay(), null)));
    if (all.isEmpty()) {
      answers.reach().require();
    }
    return all;
  }

  public Project named(String name) {
    return new Project(client, ProjectNames.project(name));
  }

  /**
   * A project's requests: as the session's agent if it has joined that project, and else as its
   * member.
   *
   * @param project null for the session's, or else this identity's only one. A session that has
   *     left must name it.
   */
  public Board board(@Nullable String project) {
    String name = project == null ? null : ProjectNames.project(project);
    Optional<Joined> joined = agent().joined();
    if (name == null
        ? joined.isPresent() || client.link().hasLeft()
        : joined.filter(it -> it.project().equals(name)).isPresent()) {
      return agent().board();
    }
    return named(name == null ? defaultProject() : name).board();
  }

  /** As {@link #board(String)}, where a target {@code PROJECT/AGENT} names the project too. */
  public Board board(@Nullable String project, @Nullable String target) {
    if (project != null || target == null || agent().joined().isPresent()) {
      return board(project);
    }
    String to = ProjectNames.target(target);
    return board(ProjectNames.agentIn(to).isPresent() ? to.substring(0, to.indexOf('/')) : null);
  }

  /**
   * How far something has come: the message that this home sent under this id, or else the
   * broadcast.
   *
   * @param project a broadcast's; null for the session's own, or if it has not joined, all that
   *     this home knows
   */
  public <T> T status(
      String id,
      @Nullable String project,
      Function<Mail, T> ofMail,
      Function<Broadcast.Status, T> ofBroadcast) {
    Mail mail;
    try {
      mail = session.status(id);
    } catch (RollcallException noMail) {
      if (noMail.code() != ErrorCode.UNKNOWN_MESSAGE) {
        throw noMail;
      }
      return ofBroadcast.apply(broadcastStatus(project, id).orElseThrow(() -> noMail));
    }
    return ofMail.apply(mail);
  }

  private Optional<Broadcast.Status> broadcastStatus(@Nullable String project, String id) {
    List<String> names =
        project != null
            ? List.of(project)
            : agent()
                .joined()
                .map(own -> List.of(own.project()))
                .orElseGet(() -> client.logs().pins().stream().map(ProjectPin::name).toList());
    for (String name : names) {
      try {
        return Optional.of(board(name).broadcasts().status(id));
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.UNKNOWN_MESSAGE && (project != null || e.mayPass())) {
          throw e;
        }
      }
    }
    return Optional.empty();
  }

  /** The project that this session has joined, or else this identity's only one. */
  public String defaultProject() {
    Optional<Joined> joined = agent().joined();
    if (joined.isPresent()) {
      return joined.get().project();
    }
    List<ProjectInfo> all = list();

    List<String> named =
        all.stream().map(ProjectInfo::name).filter(this::isOwnChoice).distinct().toList();
    if (named.size() == 1) {
      return named.get(0);
    }
    if (all.isEmpty()) {
      throw ErrorCode.UNKNOWN_PROJECT.because(
          "You are in no project. `rollcall project create NAME` makes one.");
    }
    throw ErrorCode.AMBIGUOUS_PROJECT.because(
        all.stream()
            .map(it -> ProjectNames.project(it.name()))
            .collect(
                Collectors.joining(
                    ", ",
                    "This session has joined no project, so name one of ",
                    ". Commands take it as --project.")));
  }

  /**
   * {@link Reservations#check}, for a hook that is the same for everybody. A session that has no
   * agent, or one whose handle has ended, checks as the member.
   *
   * @param project null for the session's, or else each that this home has named
   */
  public void checkReservations(@Nullable String project, List<Path> paths) {
    try {
      board(project).reservations().check(paths);
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.AMBIGUOUS_PROJECT && !Joined.hasEnded(e)) {
        throw e;
      }
      List<String> names =
          project != null
              ? List.of(project)
              : list().stream()
                  .map(ProjectInfo::name)
                  .filter(it -> client.logs().pin(it).isPresent())
                  .toList();
      if (names.isEmpty()) {
        throw e;
      }
      names.forEach(name -> named(name).board().reservations().check(paths));
    }
  }

  /**
   * As {@link Attachments#fetch}, for the id of a message or of a request, whose result's files
   * come too.
   *
   * @param project null for each that this home has used
   */
  public List<Attachments.Fetched> fetch(Attachments.Wanted wanted, @Nullable String project) {
    List<String> names = project != null ? List.of(project) : projectsToSearch();
    return new Fetching(client.attachments())
        .fetch(wanted, names.stream().<Supplier<Board>>map(name -> () -> board(name)).toList());
  }

  private List<String> projectsToSearch() {
    try {
      return list().stream().map(ProjectInfo::name).filter(this::isOwnChoice).distinct().toList();
    } catch (RollcallException e) {
      // The mail's own lookup says why no relay serves.
      return List.of();
    }
  }

  /**
   * An admin can invite any key, so what is typed goes only to a project that the home has named.
   */
  private boolean isOwnChoice(String project) {
    return client.logs().pin(project).isPresent() || client.hasTokenForAnyProject();
  }

  /** The agent that this session is, or becomes by joining. */
  public Agent agent() {
    return new Agent(client);
  }

  /** Takes a name in a project. The session leaves any other that it had. */
  public Agent join(String project, Joining joining) {
    String name = ProjectNames.project(project);
    client
        .link()
        .refuseASeat(seat -> !seat.project().equals(name) || !seat.name().equals(joining.name()));
    new Joiner(client).byName(name, joining);
    return agent();
  }

  /**
   * Joins the project of the first of these repositories that has one, such as a checkout's
   * remotes. An invite alone leads to none that this home has not named before. A seat joins its
   * own, and looks for none.
   */
  public Agent join(Supplier<List<Repository>> found, Joining joining) {
    Optional<Joined> seat = client.link().seat();
    if (seat.isPresent()) {
      return join(seat.get().project(), joining);
    }
    new Joiner(client).byRepository(found.get(), joining);
    return agent();
  }

  private Relays.Answers<List<Listing>> askForListings() {
    return client
        .relays()
        .ask(
            Relays.Patience.BRIEF,
            relay ->
                Stream.of(relay.call(Relay.Call.get("/api/projects"), ProjectInfo[].class))
                    .map(said -> new Listing(said.name(), relay.url(), said))
                    .toList());
  }

  private ProjectInfo createReadable(
      String name,
      @Nullable Repository repo,
      @Nullable AccessLevel minAccess,
      @Nullable String repoToken) {
    Relay relay = client.relays().all().get(0);
    ObjectNode body =
        Project.repositoryBody(relay, repo, minAccess, repoToken)
            .put("name", ProjectNames.project(name))
            .put("member", client.home().name());
    ProjectInfo made = relay.call(Relay.Call.post("/api/projects", body), ProjectInfo.class);
    client.logs().forget(ProjectNames.project(name));
    Afterwards.attempt(() -> client.logs().refresh(relay, ProjectNames.project(name)));
    return made;
  }

  /** Of a project that this home follows, the broker's word does not say whether it is sealed. */
  private ProjectInfo asPinned(ProjectInfo said) {
    ProjectPin pin =
        client.logs().pin(said.name()).filter(own -> own.id().equals(said.id())).orElse(null);
    ProjectPin.Sealing sealing = pin == null ? null : pin.sealing();
    if (sealing != null) {
      return said.sealedBy(sealing.founder());
    }
    return pin != null && said.sealed() ? named(said.name()).info() : said;
  }
}
