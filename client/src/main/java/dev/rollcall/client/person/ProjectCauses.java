package dev.rollcall.client.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Attention.Kind;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.person.Items;
import dev.rollcall.client.internal.projects.ProjectPin;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.swarm.SwarmStatus;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Silent holders and swarms' findings. The broker knows both, so each device asks it, and no
 * process need run for them to come or go.
 */
record ProjectCauses(Rollcall session, long now) {

  /** While a broker does not answer, what was known stays. */
  void storeIn(Items items) {
    List<Attention> causes = new ArrayList<>();
    for (Projects.Listing project : ownProjects()) {
      ProjectInfo info = project.info();
      if (info == null) {
        items.open().stream()
            .map(Items::shown)
            .filter(item -> item.from().split("/", 2)[0].equals(project.name()))
            .forEach(causes::add);
      } else {
        Lenient.orEmpty(() -> silentIn(info)).ifPresent(causes::addAll);
        Lenient.orEmpty(() -> findingsIn(info)).ifPresent(causes::addAll);
      }
    }
    for (Kind kind : List.of(Kind.SILENT, Kind.FINDING)) {
      items.replace(kind, causes.stream().filter(cause -> cause.kind() == kind).toList());
    }
  }

  /** To look into a project that merely lists this identity would be to take it up. */
  private List<Projects.Listing> ownProjects() {
    List<String> own =
        OpenSession.projectsOf(session).logs().pins().stream().map(ProjectPin::name).toList();
    return own.isEmpty()
        ? List.of()
        : Projects.of(session).listings().stream()
            .filter(project -> own.contains(project.name()))
            .toList();
  }

  private List<Attention> silentIn(ProjectInfo info) {
    Project project = Projects.of(session).named(info.name());
    List<Attention> found = new ArrayList<>();
    for (AgentInfo agent : project.agents()) {
      for (String id : agent.silent() ? agent.holds() : List.<String>of()) {
        WorkRequest request = project.request(id);
        if (info.member().equals(request.member())) {
          String text =
              "Holds your request %s, %s, and is not heard from. To take it back: rollcall reassign %1$s"
                  .formatted(Text.shortId(id), Json.string(request.title()));
          found.add(
              item(
                  Kind.SILENT,
                  info.name() + "/" + agent.name(),
                  id + " " + request.attempt(),
                  text));
        }
      }
    }
    return found;
  }

  /** For those who can act on them. */
  private List<Attention> findingsIn(ProjectInfo info) {
    SwarmStatus status = info.role() == Member.Role.ADMIN ? statusOf(info.name()) : null;
    return status == null
        ? List.of()
        : status.findings().stream()
            .map(
                finding ->
                    item(
                        Kind.FINDING,
                        finding.agent() == null ? info.name() : info.name() + "/" + finding.agent(),
                        finding.code(),
                        Audience.PERSON.notice(finding.reason())))
            .toList();
  }

  private @Nullable SwarmStatus statusOf(String project) {
    try {
      return Swarms.of(session).named(project).record().status();
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.NO_SWARM) {
        return null;
      }
      throw e;
    }
  }

  /** Its id is the same on each device, and at each look. */
  private Attention item(Kind kind, String from, String cause, String text) {
    return new Attention(
        Hex.sha256(kind + " " + from + " " + cause).substring(0, 32),
        kind,
        from,
        text,
        List.of(),
        now);
  }
}
