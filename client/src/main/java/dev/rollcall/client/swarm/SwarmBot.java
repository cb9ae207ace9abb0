package dev.rollcall.client.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.client.internal.projects.ProjectLogs;
import dev.rollcall.client.internal.projects.ProjectPin;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.MemberLog;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The member that a controller's seats act as, and the home that they share. Each new bot gets a
 * new home, so that the seats of a revoked one stay out.
 */
final class SwarmBot {
  private final ProjectsClient controller;
  private final String projectName;
  private final Supplier<Project> project;
  private final PrivateFolder folder;
  private final JsonFile current;

  SwarmBot(ProjectsClient controller, String projectName, Supplier<Project> project) {
    this.controller = controller;
    this.projectName = projectName;
    this.project = project;
    folder = controller.home().files().child("swarms").child(projectName);
    current = JsonFile.versioned(folder, "bot.json", 1);
  }

  /** Without the variables that would make a seat someone else, or lead it to other relays. */
  private static Map<String, String> withoutTokens(Map<String, String> environment) {
    Map<String, String> rest = new HashMap<>(environment);
    rest.keySet().removeIf(name -> name.matches("ROLLCALL_(URL|.*TOKEN)"));
    return rest;
  }

  /** Empty until there is a bot. It asks no broker. */
  Optional<HomeFolder> home() {
    return Optional.ofNullable(current.parse(json -> Json.optionalText(json, "key")))
        .map(key -> homeOf(Pubkey.parse(key)))
        .filter(HomeFolder::isBot);
  }

  /** Returns the home of a bot that is a member and can log in, after mending what it takes. */
  HomeFolder prepare(Relay relay) {
    HomeFolder home = home().orElse(null);
    if (home == null) {
      return create();
    }
    Line bot = home.bot().orElseThrow();
    Line.Anchor anchor = anchor(relay);
    if (anchor != null && bot.anchor() == null) {
      adopt(relay, bot);
    }
    Invite way = new Invite(relay.url(), bot.relay().token(), relay.access().fingerprint());
    Line fresh =
        new Line(
            bot.purpose(),
            way,
            bot.key(),
            bot.name(),
            projectName,
            bot.anchor() == null ? anchor : bot.anchor());
    if (!fresh.encode().equals(bot.encode())) {
      home.storeBot(fresh);
    }
    ErrorCode refusal = refusalOf(home);
    if (refusal == null) {
      return home;
    }
    // After CHAIN_CHANGED, a person has trusted in this home what the bot's still refuses.
    if (refusal == ErrorCode.CHAIN_CHANGED || !isMember(bot)) {
      return replace();
    }
    home.storeBot(new AccessClient(controller.home(), controller.relays()).tokenFor(fresh));
    return home;
  }

  /** Leaves a handle in the bot's home, where that session finds it. */
  void handOver(HomeFolder home, Joined joined, Relay relay, String session) {
    try (Rollcall seat = open(home)) {
      OpenSession.projectsOf(seat).link().save(joined, relay, session);
    }
  }

  void revoke() {
    home()
        .flatMap(HomeFolder::bot)
        .filter(this::isMember)
        .ifPresent(bot -> project.get().revokeBot(bot.name()));
  }

  private HomeFolder replace() {
    revoke();
    return create();
  }

  private HomeFolder create() {
    Line bot = project.get().createBot("seats-" + Hex.random(3));
    Pubkey key = bot.key().pubkey();
    HomeFolder home = homeOf(key);
    home.storeBot(bot);
    current.edit(json -> json.put("key", key.toString()));
    return home;
  }

  /** Null while the project is readable. */
  private Line.@Nullable Anchor anchor(Relay relay) {
    ProjectPin.Sealing sealing = controller.logs().refresh(relay, projectName).sealing();
    return sealing == null ? null : sealing.anchor();
  }

  /** A seat's results count for its bot's owner, and a bot from before sealing has none. */
  private void adopt(Relay relay, Line bot) {
    controller
        .logs()
        .write(
            relay,
            projectName,
            log ->
                log.member(bot.key().pubkey())
                    .filter(listed -> listed.owner() == null)
                    .map(listed -> MemberLog.add(listed.member(), listed.wrappedTo())));
  }

  /** Why the bot does not get in, or null if it does. */
  private @Nullable ErrorCode refusalOf(HomeFolder home) {
    try (Rollcall seat = open(home)) {
      Projects.of(seat).named(projectName).info();
      return null;
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.BAD_ACCESS_TOKEN
          || e.code() == ErrorCode.CHAIN_CHANGED
          || ProjectLogs.saysNoMember(e)) {
        return e.code();
      }
      throw e;
    }
  }

  private boolean isMember(Line bot) {
    Pubkey key = bot.key().pubkey();
    return project.get().members().stream().anyMatch(member -> member.pubkey().equals(key));
  }

  private Rollcall open(HomeFolder home) {
    return Rollcall.builder()
        .home(home)
        .session("controller")
        .clock(() -> Instant.ofEpochMilli(controller.self().now()))
        .open();
  }

  private HomeFolder homeOf(Pubkey bot) {
    return new HomeFolder(
        HomeLocation.ofBot(folder.path(), bot), withoutTokens(controller.home().environment()));
  }
}
