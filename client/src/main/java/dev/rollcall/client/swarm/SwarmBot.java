package dev.rollcall.client.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joined;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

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
    Invite way = new Invite(relay.url(), bot.relay().token(), relay.access().fingerprint());
    if (!way.equals(bot.relay())) {
      home.storeBot(bot.withRelay(way));
    }
    if (getsIn(home)) {
      return home;
    }
    if (!isMember(bot)) {
      return create();
    }
    home.storeBot(
        new AccessClient(controller.home(), controller.relays()).tokenFor(bot.withRelay(way)));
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

  private HomeFolder create() {
    Line bot = project.get().createBot("seats-" + Hex.random(3));
    Pubkey key = bot.key().pubkey();
    HomeFolder home = homeOf(key);
    home.storeBot(bot);
    current.edit(json -> json.put("key", key.toString()));
    return home;
  }

  private boolean getsIn(HomeFolder home) {
    try (Rollcall seat = open(home)) {
      Brokers.info(OpenSession.projectsOf(seat).members().brokerOf(projectName), projectName);
      return true;
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.BAD_ACCESS_TOKEN
          || e.code() == ErrorCode.ACCESS_REVOKED
          || e.code() == ErrorCode.UNKNOWN_PROJECT) {
        return false;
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
