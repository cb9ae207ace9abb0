package dev.rollcall.tools.dashboard;

import com.microsoft.playwright.Page;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The project {@code shop}, which alice made and bob is in. The two are not paired. */
record Workshop(Sandbox sandbox, User alice, User bob) {
  static Workshop in(Sandbox sandbox) {
    Workshop shop = new Workshop(sandbox, sandbox.user("alice"), sandbox.user("bob"));
    shop.alice.ok("whoami", "--name", "alice");
    shop.alice.ok("project", "create", "shop");
    shop.alice.ok("project", "invite", "shop", "bob", shop.bob.key().toString());
    return shop;
  }

  /** Returns the session that is now this agent. */
  static User join(User owner, String name, String card, String... caps) {
    List<String> line = new ArrayList<>(List.of("join", "shop", "--name", name, "--card", card));
    Stream.of(caps).forEach(cap -> line.addAll(List.of("--cap", cap)));
    User agent = owner.as(name);
    agent.ok(line.toArray(String[]::new));
    return agent;
  }

  static String post(User agent, String target, String text) {
    return agent.json("request", target, text).path("id").asText();
  }

  /** Adds agents and open requests of bob's, numbered from 1. */
  void fill(int agents, int requests) {
    try (Rollcall client = open(bob)) {
      Projects projects = Projects.of(client);
      for (int n = 1; n <= agents; n++) {
        String card = "Runs shard " + n + " of the test suite, and reports what fails";
        try (Rollcall runner = open(bob.as("s" + n))) {
          Projects.of(runner)
              .join("shop", Joining.as("runner-" + n).withCaps(List.of("test")).withCard(card));
        }
      }
      Agent planner = projects.join("shop", Joining.as("planner"));
      for (int n = 1; n <= requests; n++) {
        planner.post("cap:test", "Run case " + n + ". " + "Say what fails, and why. ".repeat(8));
      }
    }
  }

  /** Alice's dashboard, at the project. */
  Page openIn(Chromium chromium) {
    Page page = chromium.open(Dashboard.of(alice).link());
    page.locator("nav").getByText("shop").click();
    return page;
  }

  Rollcall open(User user) {
    return Rollcall.builder().home(Home.from(user.env())).clock(sandbox.clock()).open();
  }
}
