package dev.rollcall.tools.dashboard;

import com.microsoft.playwright.Page;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.timing.Site;
import dev.rollcall.tools.timing.Timings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Times each view at the usual size and at ten times that. It runs only when it is named. */
@Tag("browser")
class PageBenchmark {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();

  private static final String PROJECT = "#/project/web";
  private static final Duration REST = Duration.ofSeconds(10);

  /** Each view, and the first rows of its parts. */
  private static final Map<String, List<String>> VIEWS =
      new TreeMap<>(
          Map.of(
              "#/needs",
              List.of(".need"),
              "#/roll",
              List.of(".session"),
              "#/mail",
              List.of(".conversations li"),
              "#/mail/web%2Fagent-7",
              List.of(".thread .message"),
              "#/pairing",
              List.of("main .card"),
              "#/devices",
              List.of(".device"),
              PROJECT,
              List.of(
                  ".request",
                  ".stack:not(:has(.partial)) > .lanes",
                  ".chains .box",
                  ".broadcast",
                  ".agent",
                  ".reservations li",
                  ".event",
                  "path.seats")));

  /** Playwright's own wait by frames needs `eval`, which the page forbids. */
  private static final String APPEARS =
      """
      async (selector) => {
        while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
      }""";

  /** Goes to a view, and gives the time from the page's opening to each first row. */
  private static final String FIRST_ROWS =
      """
      ([view, selectors]) => {
        location.hash = view;
        return Promise.all(selectors.map(async (selector) => {
          while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
          return performance.now();
        }));
      }""";

  /** Scrolls for two seconds, and gives the longest time between frames. */
  private static final String SCROLL =
      """
      async (selector) => {
        const frame = () => new Promise(requestAnimationFrame);
        const list = document.querySelector(selector);
        const gaps = [];
        for (let last = await frame(), end = last + 2000, step = 40; last < end; ) {
          const before = list.scrollTop;
          list.scrollBy(0, step);
          if (list.scrollTop === before) step = -step;
          const now = await frame();
          gaps.push(Math.round(now - last));
          last = now;
        }
        return Math.max(...gaps);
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
        return performance.now() - start;
      }""";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final Timings timings = new Timings();

  @Test
  void everyViewAtBothSizes() throws IOException {
    try (Site usual = new Site(sandbox, 1);
        Site tenfold = new Site(sandbox, Integer.getInteger("scale", 10))) {
      measure(usual, tenfold);
    }
  }

  private void measure(Site usual, Site tenfold) {
    for (Site site : List.of(usual, tenfold)) {
      site.user.ok("send", "web/agent-7", "How far are you?");
    }
    for (String view : VIEWS.keySet()) {
      int rounds = view.equals(PROJECT) ? 3 : 1;
      for (int round = 1; round <= rounds; round++) {
        visit(usual, view, round == rounds);
        visit(tenfold, view, round == rounds);
      }
    }
    timings.print("Views", usual, tenfold);
  }

  /** In a dashboard that has just started, so that it has verified nothing. */
  private void visit(Site site, String view, boolean using) {
    Dashboard dashboard = Dashboard.of(site.user);
    Page page = CHROMIUM.open(dashboard.link());
    page.evaluate(APPEARS, "nav");
    List<String> rows = VIEWS.get(view);
    List<?> times = (List<?>) page.evaluate(FIRST_ROWS, List.of(view, rows));
    for (int n = 0; n < rows.size(); n++) {
      note(view + " " + rows.get(n), site, times.get(n));
    }
    if (using && view.equals("#/roll")) {
      note("roll: longest frame", site, page.evaluate(SCROLL, "html"));
      note("roll: search", site, page.evaluate(SEARCH, List.of("größe nie", ".session", 0)));
    } else if (using && view.equals(PROJECT)) {
      useTheBoard(site, page);
      rest(site, page, dashboard);
    }
    page.context().close();
    dashboard.command().stop();
  }

  private void useTheBoard(Site site, Page page) {
    note("board: longest frame", site, page.evaluate(SCROLL, ".lanes .open .items"));
    note("board: search", site, page.evaluate(SEARCH, List.of("größe nie", ".request", 0)));
    page.locator("input[type=search]").fill("zebra");
    site.agent.post("cap:test", "Zebra");
    until("board: a new request", site, page, ".request");
    page.locator(".request").click();
    until("board: opening one", site, page, "dialog[open] .long");
    page.keyboard().press("Escape");
    page.locator("input[type=search]").clear();
  }

  private void until(String what, Site site, Page page, String selector) {
    long began = System.nanoTime();
    page.evaluate(APPEARS, selector);
    note(what, site, (System.nanoTime() - began) / 1e6);
  }

  private void rest(Site site, Page page, Dashboard dashboard) {
    ProcessHandle process = dashboard.command().process();
    page.waitForTimeout(REST.toMillis());
    Duration before = process.info().totalCpuDuration().orElseThrow();
    page.waitForTimeout(REST.toMillis());
    Duration used = process.info().totalCpuDuration().orElseThrow().minus(before);
    note(
        "the command's processor time in an idle second", site, used.toMillis() / REST.toSeconds());
  }

  private void note(String what, Site site, Object millis) {
    timings.add(what, site, ((Number) millis).doubleValue());
  }
}
