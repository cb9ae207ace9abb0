package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.rollcall.tools.dashboard.Chromium.photograph;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Download;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.SelectOption;
import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A project and its swarm, as a person meets them. */
@Tag("browser")
class ProjectPageTest {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final Broker broker = sandbox.startBroker();
  private final Workshop shop = Workshop.in(sandbox);

  @Test
  void emptyPlacesSayWhatToRun() {
    Page stranger = CHROMIUM.open(Dashboard.of(sandbox.user("stranger")).link());
    stranger.locator("nav").getByText("Projects").click();
    assertThat(stranger.locator("main")).containsText("rollcall project create");
    photograph(stranger, "no-project");

    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator("main")).containsText("rollcall join shop");
    assertThat(page.locator("main")).containsText("rollcall request");
    photograph(page, "empty-project");
  }

  @Test
  void workIsFollowedLiveAndOpenedByKeyboard() {
    User reviewer = work();
    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator(".lanes .number")).hasText(new String[] {"0", "2", "2", "3"});
    assertThat(page.locator(".agent strong")).hasCount(5);
    photograph(page, "project");

    String id = Workshop.post(shop.alice().as("lead"), "cap:review", "Check the VAT rounding");
    reviewer.ok("claim", id);
    reviewer.ok("complete", id, "It rounds each line.\nIt should round the total.");
    assertThat(page.locator(".event").first()).containsText("reviewer completed Check the VAT");

    page.keyboard().press("/");
    page.keyboard().type("vat");
    assertThat(page.locator(".request")).hasCount(1);
    for (int stop = 0; stop < 3; stop++) {
      page.keyboard().press("Tab");
    }
    page.keyboard().press("Enter");
    assertThat(page.locator("dialog[open]")).containsText("It should round the total.");
    photograph(page, "request");
    page.keyboard().press("Escape");
    assertThat(page.locator(".request")).isFocused();
  }

  @Test
  @Tag("smoke")
  void thePersonRunsTheBoardAndBroadcasts() throws IOException {
    User reviewer = work();
    User lead = shop.alice().as("lead");
    Path report = Files.writeString(lead.folder().resolve("plan.html"), "<b>Plan</b>");
    lead.ok("broadcast", "The plan for the release", "--attach", report.toString());
    reviewer.startProgram("git", "init", "-q").finish().exited(0);
    reviewer.ok("reserve", "src/refunds/**", "--reason", "Reading every line");
    Page page = shop.openIn(CHROMIUM);

    page.getByText("New request").first().click();
    page.getByLabel("What is to be done").fill("Tag the release");
    page.getByLabel("Who may take it").fill("@bob");
    for (String title :
        List.of("Write the release notes", "Retry failed card payments, with a back-off")) {
      page.getByLabel("Only after").selectOption(new SelectOption().setLabel(title));
    }
    photograph(page, "post");
    page.locator("dialog .primary").click();
    page.locator(".lanes .blocked .request").click();
    page.getByText("Post one after this").click();
    page.getByLabel("What is to be done").fill("Announce it");
    page.locator("dialog .primary").click();
    assertThat(page.locator(".chains .box")).hasCount(4);
    assertThat(page.locator(".chains path")).hasCount(3);

    page.getByPlaceholder("Tell every agent").fill("Never push to main");
    page.locator(".toggle").getByText("Pin").click();
    page.locator(".announcing button").last().click();
    assertThat(page.locator(".broadcast").first()).containsText("pinned");
    assertThat(reviewer.ok("inbox").out()).contains("Never push to main");
    assertThat(page.locator(".reservations")).containsText("reviewer: Reading every line");
    Download file = page.waitForDownload(() -> page.getByTitle("Download plan.html").click());
    assertThat(file.suggestedFilename()).isEqualTo("plan.html");
    assertThat(file.path()).hasContent("<b>Plan</b>");
    photograph(page, "board");

    page.locator(".lanes .claimed .request").first().click();
    page.getByLabel("Open it again for").fill("shop/lead");
    page.keyboard().press("Enter");
    assertThat(page.locator("dialog[open] header .tag")).hasText("open");
    page.getByText("Cancel request").click();
    assertThat(page.locator("dialog[open] header .tag")).hasText("cancelled");
    page.goBack();
    assertThat(page.locator("dialog[open]")).hasCount(0);
  }

  @Test
  void aMemberWhoIsRemovedIsToldByWhom() {
    Page page = CHROMIUM.open(Dashboard.of(shop.bob()).link());
    page.locator("nav").getByText("shop").waitFor();
    page.evaluate("location.hash = '#/project/Shop'");
    assertThat(page.locator(".heading")).containsText("You are bob");

    shop.alice().ok("project", "remove", "shop", "bob");

    assertThat(page.locator("main")).containsText("alice removed you");
  }

  @Test
  void aRowKeepsTheFocusWhileOthersChangePlaces() {
    User lead = Workshop.join(shop.alice(), "lead", "");
    String first = Workshop.post(lead, "@bob", "first");
    Workshop.post(lead, "@bob", "second");
    Page page = shop.openIn(CHROMIUM);
    page.locator(".request").nth(1).focus();

    lead.ok("cancel", first);

    assertThat(page.locator(".request").first()).containsText("second");
    assertThat(page.locator(".request").first()).isFocused();
  }

  @Test
  void anAgentIsWrittenToAndAnswers() {
    User reviewer = work();
    reviewer.ok("inbox");
    Page page = shop.openIn(CHROMIUM);
    page.getByTitle("Write to shop/reviewer").press("Enter");
    assertThat(page.locator(".thread header")).containsText("active · bob");
    page.locator("textarea").fill("How far are you with the refunds?");
    page.keyboard().press("Enter");
    assertThat(page.locator(".status")).hasText("Queued");

    String id = reviewer.json("inbox").path("id").asText();
    reviewer.ok("send", "shop/@alice", "Two files left.", "--reply-to", id);
    assertThat(page.locator(".message.in")).containsText("Two files left.");
    assertThat(page.locator(".status")).hasText("Read");
    photograph(page, "agent-mail");
  }

  @Test
  void cardsRequestsAndResultsStayText() {
    String markup = "<img src=x onerror=alert(1)><b>bold</b>`code`";
    String words =
        markup + "\u202e" + "W".repeat(600) + "\n".repeat(50) + "Z" + "\u0301".repeat(200);
    User lead = Workshop.join(shop.alice(), "lead", "");
    User odd = Workshop.join(shop.bob(), "w".repeat(56), words, "w".repeat(63));
    String id = Workshop.post(lead, "@bob", words);
    odd.ok("claim", id);
    odd.ok("complete", id, words);
    Page page = shop.openIn(CHROMIUM);

    for (String place : List.of(".request", ".agent:has(p)", ".event:first-child bdi.muted")) {
      assertThat(page.locator(place)).containsText(markup + "\\u202e");
    }
    photograph(page, "project-markup");
    page.locator(".request").click();
    assertThat(page.locator("dd").first()).containsText(markup);
    assertThat(page.locator("main img, main b")).hasCount(0);

    lead.ok("inbox");
    page.evaluate("(key) => { location.hash = `#/mail/${key}`; }", lead.key().toString());
    assertThat(page.locator(".message").last()).containsText("> " + markup);
  }

  @Test
  void longListsComeInPagesAndAnOutageKeepsThem() {
    shop.fill(60, 120);
    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator(".request")).hasCount(50);
    page.locator(".lanes").getByText("Show more").press("Enter");
    assertThat(page.locator(".request")).hasCount(100);
    assertThat(page.locator(".request").nth(49)).isFocused();

    broker.close();
    assertThat(page.locator(".heading")).containsText("As it was at");
    assertThat(page.locator(".outdated .request")).hasCount(100);
    page.locator(".banner").scrollIntoViewIfNeeded();
    photograph(page, "project-disconnected");
    page.locator("input[type=search]").fill("zebra");
    assertThat(page.locator(".request")).hasCount(0);
  }

  /** A morning's work. Returns the reviewer. */
  private User work() {
    Workshop.join(shop.bob(), "nightly", "Watches the nightly build", "test").ok("leave");
    User lead = Workshop.join(shop.alice(), "lead", "Splits the release into requests");
    User reviewer =
        Workshop.join(
            shop.bob(), "reviewer", "Reads every change that touches money", "review", "security");
    User api =
        Workshop.join(shop.alice(), "api", "Knows the orders and payments services", "java", "sql");
    User web = Workshop.join(shop.bob(), "web", "Builds the basket and checkout screens", "css");
    finish(api, Workshop.post(lead, "cap:sql", "Add an index for the orders-by-customer query"));
    finish(web, Workshop.post(lead, "cap:css", "Dark mode for the basket screen"));
    finish(api, Workshop.post(lead, "cap:java", "Upgrade the card gateway's client"), "--failed");
    reviewer.ok(
        "claim",
        Workshop.post(lead, "cap:review", "Review the refunds change, partial refunds above all"));
    api.ok("claim", Workshop.post(lead, "cap:java", "Retry failed card payments, with a back-off"));
    Workshop.post(api, "cap:test", "Find out why the checkout test fails around midnight");
    Workshop.post(lead, "@bob", "Write the release notes");
    web.ok("leave");
    return reviewer;
  }

  private static void finish(User agent, String id, String... options) {
    agent.ok("claim", id);
    agent.ok(Stream.concat(Stream.of("complete", id), Stream.of(options)).toArray(String[]::new));
  }
}
