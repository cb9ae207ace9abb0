package dev.rollcall.tools.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.tools.cli.Context;
import org.jspecify.annotations.Nullable;

/** What {@code init} does with a line from {@code invite --for}. */
public final class MemberLine {
  private MemberLine() {}

  /** It can be run again after a crash, since the token binds to the home's key. */
  public static void use(Line line, @Nullable String name, Context context) {
    Home home = context.home();
    Invite way = line.relay();
    ProjectInfo project;
    try (Rollcall client = context.client().relay(way).open()) {
      if (name != null) {
        ProjectNames.member(name);
      }
      client.checkRelays().require();
      project = line.project() == null ? null : Projects.of(client).accept(line);
    }
    // Leaving the project ends the line's token, which must not cost a home the way in that it had.
    if (project == null || !isLetIn(way.url(), context)) {
      home.addRelay(way);
    }
    if (name != null) {
      home.rename(name);
    } else {
      home.nameIfUnnamed(line.name());
    }

    ObjectNode result =
        Json.object().put("url", way.url().toString()).put("pubkey", home.pubkey().toString());
    String joined = "Joined " + way.url() + " as " + home.name() + ". ";
    if (project == null) {
      context.print(result, joined + "`rollcall discover` shows who is here.");
    } else {
      context.print(
          result.put("project", project.name()).put("member", project.member()),
          joined
              + "You are %s in %s. Start working with: rollcall join %2$s --name AGENT"
                  .formatted(project.member(), project.name()));
    }
    if (home.relays().stream().noneMatch(relay -> relay.url().equals(way.url()))) {
      context.note("ROLLCALL_URL names other relays. Unset it to use this one.");
    }
  }

  private static boolean isLetIn(RelayUrl url, Context context) {
    if (context.home().relays().stream()
        .noneMatch(relay -> relay.url().equals(url) && relay.token() != null)) {
      return false;
    }
    try (Rollcall client = context.client().relay(url.toString()).open()) {
      return !client.checkRelays().answered().isEmpty();
    }
  }
}
