package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.testing.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Times the page with a full roster and a large project. It runs only when it is named. */
@Tag("browser")
class PageBenchmark {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();

  private static final Duration REST = Duration.ofSeconds(10);

  /** Scrolls for five seconds, and gives the time between frames. */
  private static final String SCROLL =
      """
      async (selector) => {
        const frame = () => new Promise(requestAnimationFrame);
        const list = document.querySelector(selector);
        const gaps = [];
        for (let last = await frame(), end = last + 5000, step = 40; last < end; ) {
          const before = list.scrollTop;
          list.scrollBy(0, step);
          if (list.scrollTop === before) step = -step;
          const now = await frame();
          gaps.push(Math.round(now - last));
          last = now;
        }
        gaps.sort((a, b) => a - b);
        const at = (share) => gaps[Math.floor(share * (gaps.length - 1))];
        return `median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, longest ${at(1)} ms`;
      }""";

  /** Types into the search box, and gives the time to the frame that shows so many rows. */
  private static final String SEARCH =
      """
      async ([words, selector, rows]) => {
        const start = performance.now();
        const box = document.querySelector("input[type=search]");
        box.value = words;
        box.dispatchEvent(new Event("input"));
        do await new Promise(requestAnimationFrame);
        while (document.querySelectorAll(selector).length !== rows);
        return `${Math.round(performance.now() - start)} ms`;
      }""";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @Test
  void fullRoster() {
    new Crowd(sandbox.startBroker(), sandbox.clock()).fillTheRoster();
    Dashboard dashboard = Dashboard.of(sandbox.user("alice"));

    Page page = open(dashboard, ".session", "#/roll");
    report("frames", page.evaluate(SCROLL, "html"));
    report("search", page.evaluate(SEARCH, List.of("runner-355 seat-25", ".session", 1)));
    rest(page, dashboard);
  }

  @Test
  void largeProject() {
    sandbox.startBroker();
    Workshop shop = Workshop.in(sandbox);
    fillSwarm(shop);
    shop.fill(1000, 10_000);
    Dashboard dashboard = Dashboard.of(shop.alice());

    Page page = open(dashboard, ".request", "#/project/shop");
    assertThat(page.locator(".lanes .open .number")).containsText("10,000");
    Chromium.photograph(page, "large-project");
    report("frames", page.evaluate(SCROLL, ".lanes .open .items"));
    report("search", page.evaluate(SEARCH, List.of("case 9999.", ".request", 1)));
    page.locator("input[type=search]").clear();
    rest(page, dashboard);
    try (Rollcall client = shop.open(shop.alice())) {
      Agent late = Projects.of(client).join("shop", Joining.as("late"));
      post(late, 1, page, "10,001");
      post(late, 500, page, "10,501");
    }
  }

  /** A full history. */
  private static void fillSwarm(Workshop shop) {
    ControllerState.LastPass pass = new ControllerState.LastPass("0".repeat(32), 0, 0, 0, 8, null);
    ControllerState memory =
        new ControllerState(
            pass,
            ControllerState.Streaks.NONE,
            Map.of(),
            List.of(),
            ControllerState.EMPTY.deaths(),
            List.of(),
            0,
            0);
    try (Rollcall client = shop.open(shop.alice())) {
      Swarm swarm = Swarms.of(client).named("shop");
      swarm.configure(new SwarmSettings(8, List.of(), null, null));
      for (int left = SwarmRecord.SAMPLES; left > 0; left--) {
        Snapshot seen = swarm.beginPass(new PassRequest(pass.controller(), 60_000));
        SwarmStatus.Capacity capacity = new SwarmStatus.Capacity(0, left % 8, null, "");
        SwarmStatus status = new SwarmStatus(seen.now(), false, List.of(), List.of(), capacity);
        swarm.commit(
            new Decision(seen.lease().fence(), List.of(), List.of(), List.of(), memory, status));
      }
    }
  }

  private static Page open(Dashboard dashboard, String row, String view) {
    Page page = CHROMIUM.open(dashboard.link());
    page.locator("nav").waitFor();
    page.evaluate("(view) => { location.hash = view; }", view);
    page.waitForFunction("(row) => document.querySelector(row)", row);
    report(row + " first shown after", page.evaluate("`${Math.round(performance.now())} ms`"));
    return page;
  }

  private static void post(Agent agent, int requests, Page page, String total) {
    IntStream.range(0, requests).forEach(n -> agent.post("cap:test", "One more"));
    long posted = System.nanoTime();
    page.waitForFunction(
        "(total) => document.querySelector('.lanes .open .number').innerText === total", total);
    report(requests + " posted, shown after", (System.nanoTime() - posted) / 1_000_000 + " ms");
  }

  private static void rest(Page page, Dashboard dashboard) {
    ProcessHandle process = dashboard.command().process();
    page.waitForTimeout(REST.toMillis());
    Duration before = process.info().totalCpuDuration().orElseThrow();
    page.waitForTimeout(REST.toMillis());
    Duration used = process.info().totalCpuDuration().orElseThrow().minus(before);
    report("the command's share of a core", 100 * used.toMillis() / REST.toMillis() + "%");
  }

  private static void report(String what, Object figure) {
    System.out.println("PAGE " + what + ": " + figure);
  }
}
