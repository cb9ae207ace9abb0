package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.rollcall.tools.dashboard.Chromium.photograph;

import com.microsoft.playwright.Page;
import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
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
    assertThat(page.locator(".pool .choice button"))
        .hasText(new String[] {"all7", "claimed2", "open2", "done2", "failed1"});
    assertThat(page.locator(".agent strong")).hasCount(5);
    photograph(page, "project");

    String id = Workshop.post(shop.alice().as("lead"), "cap:review", "Check the VAT rounding");
    reviewer.ok("claim", id);
    reviewer.ok("complete", id, "It rounds each line.\nIt should round the total.");
    assertThat(page.locator(".event").first()).containsText("reviewer completed Check the VAT");

    page.keyboard().press("/");
    page.keyboard().type("vat");
    assertThat(page.locator(".request")).hasCount(1);
    for (int stop = 0; stop < 4; stop++) {
      page.keyboard().press("Tab");
    }
    page.keyboard().press("Enter");
    assertThat(page.locator("dialog")).containsText("It should round the total.");
    photograph(page, "request");
    page.keyboard().press("Escape");
    assertThat(page.locator(".request")).isFocused();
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

    for (String place : List.of(".request", ".agent:has(p)", ".event:first-child")) {
      assertThat(page.locator(place)).containsText(markup + "\\u202e");
    }
    photograph(page, "project-markup");
    page.locator(".request").click();
    assertThat(page.locator("dd").nth(1)).containsText(markup);
    assertThat(page.locator("main img, main b")).hasCount(0);
  }

  @Test
  void longListsComeInPagesAndAnOutageKeepsThem() {
    shop.fill(60, 120);
    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator(".request")).hasCount(50);
    page.locator(".pool").getByText("Show more").press("Enter");
    assertThat(page.locator(".request")).hasCount(100);
    assertThat(page.locator(".request").nth(49)).isFocused();

    broker.close();
    assertThat(page.locator(".heading")).containsText("As it was at");
    assertThat(page.locator(".outdated .request")).hasCount(100);
    page.locator(".banner").scrollIntoViewIfNeeded();
    photograph(page, "project-disconnected");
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
