package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.rollcall.tools.dashboard.Chromium.photograph;
import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Mouse;
import com.microsoft.playwright.Page;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The roll, mail and pairing, as a person meets them. Pictures go to {@code target/screenshots}.
 */
@Tag("browser")
class PageTest {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final Broker broker = sandbox.startBroker();
  private final Crowd crowd = new Crowd(broker, sandbox.clock());
  private final User me = machine("studio");
  private final User peer = machine("build-box");
  private final Dashboard dashboard = Dashboard.of(me);

  @Test
  void aLinkLeavesTheAddressBarAndLetsNoSecondBrowserIn() {
    URI link = dashboard.link();
    Page page = CHROMIUM.open(link);
    assertThat(page.locator("main")).containsText("Nothing needs you");
    assertThat(page.url()).doesNotContain("token");
    photograph(page, "empty");
    page.reload();
    assertThat(page.locator("main")).containsText("Nothing needs you");

    Page second = CHROMIUM.open(link);
    assertThat(second.locator("main")).containsText("needs a new link");
    photograph(second, "locked");
    second.navigate(dashboard.link().toString());
    assertThat(second.locator("main")).containsText("Nothing needs you");
  }

  @Test
  void theRollIsFilteredAndOpenedByKeyboard() {
    fillTheRoll();
    Page page = openRoll();
    assertThat(page.locator(".tile strong")).hasText(new String[] {"5", "2", "1"});
    photograph(page, "roll");

    page.locator(".tile.stale").press("Enter");
    assertThat(page.locator(".session .id")).hasText(new String[] {"spike"});
    page.keyboard().press("Enter");
    page.keyboard().press("/");
    page.keyboard().type("BUILD flaky");
    assertThat(page.locator(".session .id")).hasText(new String[] {"tests"});
    for (int stop = 0; stop < 5; stop++) {
      page.keyboard().press("Tab");
    }
    page.keyboard().press("Enter");
    assertThat(page.locator("dialog")).containsText(peer.key().toString());
    photograph(page, "session");
    page.keyboard().press("Tab");
    page.keyboard().press("Enter");
    assertThat(page.locator("select")).hasValue("tests");
  }

  @Test
  void aConversationShowsEachStatusAndLeavesAgentsTheirMail() {
    fillTheRoll();
    me.as("checkout")
        .ok("send", "build-box#migrations", "Is the orders table safe to write to yet?");
    peer.as("migrations").ok("inbox");
    Page page = openRoll();
    page.getByLabel("Write to build-box").click();

    page.getByLabel("Message", new Page.GetByLabelOptions().setExact(true))
        .fill("Can you rerun the payment suite before we tag?");
    assertThat(page.locator(".outlook")).containsText("Goes to build-box in person");
    page.locator("select").selectOption("tests");
    assertThat(page.locator(".outlook")).hasText("Goes to the session tests, which is live.");
    page.locator("textarea").press("Enter");
    assertThat(page.locator(".status").last()).hasText("Queued");
    assertThat(page.locator("textarea")).isEmpty();
    String id = peer.as("tests").json("inbox").path("id").asText();
    assertThat(page.locator(".status").last()).hasText("Read");

    String answer =
        send(
            "tests",
            "dashboard",
            "All 212 pass.\nThe flaky one was a clock left in UTC.",
            "--reply-to",
            id);
    String forCli = send("migrations", "cli", "The backfill is at 80%.");
    eventually(() -> assertThat(status(answer)).isEqualTo("read"));
    assertThat(page.locator(".message").last()).containsText("Waits for cli");
    assertThat(status(forCli)).isEqualTo("delivered");
    photograph(page, "mail");
  }

  @Test
  void mailThatIsOutOfSightStaysUnread() {
    me.pairWith(peer);
    String above = send("cli", "dashboard", "Far above");
    String cut = send("cli", "dashboard", "Long line\n".repeat(300));
    String last = send("cli", "dashboard", "In view");
    Page page = openRoll();
    assertThat(page).hasTitle("(3) Rollcall");

    page.locator("nav").getByText("Mail").click();
    page.locator(".conversations").getByText("build-box").click();
    eventually(() -> assertThat(status(last)).isEqualTo("read"));
    assertThat(page).hasTitle("(2) Rollcall");
    assertThat(List.of(status(above), status(cut))).containsOnly("delivered");

    page.getByText("Show all").click();
    assertThat(page.getByText("Show all")).isHidden();
    page.locator(".scroller").press("End");
    eventually(() -> assertThat(status(cut)).isEqualTo("read"));
    page.locator(".scroller").press("Home");
    eventually(() -> assertThat(status(above)).isEqualTo("read"));
  }

  @Test
  @Tag("smoke")
  void aMessageGoesWhereThePageSaysAlsoAfterAReplyAReloadOrInAnOutage() {
    fillTheRoll();
    send("dashboard", "person", "Lunch?");
    Page page = openRoll();
    for (String other : List.of("nightly", "migrations")) {
      page.locator("nav").getByText("Roll").click();
      // Until the roll is drawn, the search box is the conversation's.
      assertThat(page.locator(".session").first()).isVisible();
      page.keyboard().press("/");
      page.locator("input[type=search]").fill("build-box#tests");
      page.locator(".session").click();
      page.getByText("Write to this session").click();
      assertThat(page.locator("select")).hasValue("tests");
      assertThat(page.locator("textarea")).isFocused();
      page.locator("select").selectOption(other);
    }

    page.getByText("Reply").click();
    write(page, "Yes");
    page.locator("textarea").fill("At noon");
    page.reload();
    assertThat(page.locator("textarea")).hasValue("At noon");
    broker.close();
    write(page, "At noon");
    assertThat(page.locator(".status").last()).hasText("Pending");
    sandbox.startBroker(Broker.builder().port(broker.port()));

    assertThat(page.locator(".status").last()).hasText("Queued");
    assertThat(page.locator("main")).not().containsText("No relay has it");
    assertThat(peer.as("dashboard").ok("inbox").out())
        .containsOnlyOnce("Yes")
        .containsOnlyOnce("At noon");
  }

  @Test
  void mailForAnEndedSessionIsSentAgainWhereThePersonChooses() {
    me.pairWith(peer);
    me.as("dashboard").ok("send", "build-box#old", "Still there?");
    sandbox.clock().advance(Duration.ofDays(2));
    crowd.announce(peer, "fresh", "/srv/shop", "main", "");
    Page page = openRoll();
    page.getByLabel("Write to build-box").click();
    assertThat(page.locator(".again button"))
        .hasText(new String[] {"their person", "fresh", "old anyway"});
    photograph(page, "send-again");

    page.locator(".again").getByText("fresh").dblclick();

    assertThat(page.locator(".status")).hasText(new String[] {"Expired", "Queued"});
    assertThat(peer.as("fresh").ok("inbox").out()).containsOnlyOnce("Still there?");
  }

  @Test
  void aSendThatHangsShowsAsBusy() {
    me.pairWith(peer);
    Page page = openRoll();
    page.route("**/api/send", unanswered -> {});
    page.locator("nav").getByText("Mail").click();
    page.locator(".conversations").getByText("build-box").click();
    page.locator("textarea").fill("Hello");
    page.keyboard().press("Enter");

    assertThat(page.locator(".outlook")).hasText("Sending…");
    assertThat(page.getByLabel("Send")).isDisabled();
  }

  @Test
  void mailIsNotReadInAWindowWithoutTheFocus() {
    me.pairWith(peer);
    String id = send("cli", "person", "Hello");
    Page page = openRoll();
    page.evaluate("window.glances = 0; document.hasFocus = () => ++window.glances < 0; null");
    page.locator("nav").getByText("Mail").click();
    page.locator(".conversations").getByText("build-box").click();
    assertThat(page.locator(".message")).containsText("New");
    page.evaluate("window.glances = 0");
    eventually(() -> assertThat((int) page.evaluate("window.glances")).isGreaterThan(3));
    assertThat(page.locator(".message")).containsText("New");

    page.evaluate("document.hasFocus = () => true; null");
    eventually(() -> assertThat(status(id)).isEqualTo("read"));
  }

  @Test
  void aDoubleClickDeclinesOneAndADeclinedRequestSaysSo() {
    User third = machine("third");
    peer.ok("pair", "request", me.key().toString());
    third.ok("pair", "request", me.key().toString());
    Page page = openRoll();
    page.locator("nav").getByText("Pairing").click();
    assertThat(page.getByText("Decline")).hasCount(2);

    page.getByText("Decline").first().click();
    assertThat(page.getByText("Decline")).hasCount(1);
    page.mouse().down(new Mouse.DownOptions().setClickCount(2));
    page.mouse().up(new Mouse.UpOptions().setClickCount(2));

    page.getByLabel("Their key").fill(peer.key().toString());
    page.keyboard().press("Enter");
    assertThat(page.locator(".asked .tag")).hasText("waiting");
    peer.ok("pair", "reject", "studio");
    assertThat(page.locator(".asked .tag")).hasText("declined");
    assertThat(page.locator("form h2.name")).hasText("“third” asks to pair");
    photograph(page, "asked");
  }

  @Test
  void aDeviceIsListedAndRevoked() {
    sandbox
        .user("desk")
        .ok("init", me.json("device", "invite").path("invite").asText(), "--device", "desk");
    Page page = openRoll();
    page.locator("nav").getByText("Devices").click();
    assertThat(page.locator(".device").first()).containsText("this device");

    page.getByLabel("Revoke desk").click();
    page.getByText("Revoke for good").click();

    assertThat(page.locator(".device").last()).containsText("revoked");
    assertThat(me.ok("device", "list").out()).contains("revoked");
    photograph(page, "devices");
  }

  @Test
  void othersWordsStayText() {
    String markup = "<img src=x onerror=alert(1)><b>bold</b>";
    me.pairWith(peer);
    crowd.announce(
        SigningKey.generate(),
        markup,
        List.of("s"),
        markup,
        markup,
        markup + "\u202e" + "W".repeat(500));
    String emoji = "\u2764\ufe0f\u200d" + Character.toString(0x1f525);
    send("cli", "dashboard", markup + emoji + "a\u200b" + Character.toString(0xe0041));
    Page page = openRoll();

    assertThat(page.locator(".summary")).containsText(markup + "\\u202e");
    assertThat(page.locator("main img, main b")).hasCount(0);
    photograph(page, "markup");
    page.evaluate("(key) => { location.hash = `#/mail/${key}`; }", peer.key().toString());
    assertThat(page.locator(".bubble")).hasText(markup + emoji + "a\\u200b\\u{e0041}");
    assertThat(page.locator("main img, main b")).hasCount(0);
  }

  @Test
  void aRequestToPairShowsItsKeyAndIsAccepted() {
    Page page = openRoll();
    page.locator("nav").getByText("Pairing").click();
    assertThat(page.locator("main")).containsText("Nobody is asking");
    peer.ok("pair", "request", me.key().toString());
    assertThat(page.locator("form .key")).hasText(peer.key().toString());
    photograph(page, "pairing");

    page.getByLabel("Call them").fill("builder");
    page.keyboard().press("Enter");

    assertThat(page.locator(".thread h2.name")).hasText("builder");
    assertThat(Home.at(me.home()).peers().resolve("builder")).isEqualTo(peer.key());
  }

  @Test
  void anOutageKeepsTheLastRollAndSaysSo() {
    fillTheRoll();
    Page page = openRoll();
    assertThat(page.locator(".session")).hasCount(8);

    broker.close();
    assertThat(page.locator(".banner")).containsText("Cut off");
    assertThat(page.locator(".outdated .session")).hasCount(8);
    photograph(page, "disconnected");

    sandbox.startBroker(Broker.builder().port(broker.port()));
    assertThat(page.locator(".banner")).hasCount(0);
    dashboard.command().stop();
    assertThat(page.locator(".banner")).containsText("The dashboard has stopped");
  }

  @Test
  void aFullRosterKeepsFewRowsInTheDocumentAndReachesTheLast() {
    crowd.fillTheRoster();
    Page page = openRoll();
    assertThat(page.locator(".heading")).containsText("4,096 sessions on 256 machines");
    photograph(page, "full");

    page.keyboard().press("End");
    Locator last = page.locator("[aria-posinset='4352']");
    assertThat(last).isInViewport();
    assertThat(last).containsText("Shard 355");
    assertThat(page.locator(".rows li").count()).isLessThan(60);
  }

  private static void write(Page page, String text) {
    page.locator("textarea").fill(text);
    page.keyboard().press("Enter");
    assertThat(page.locator("textarea")).isEmpty();
  }

  private Page openRoll() {
    Page page = CHROMIUM.open(dashboard.link());
    page.locator("nav").getByText("Roll").click();
    return page;
  }

  private User machine(String name) {
    User user = sandbox.user(name);
    Home.at(user.home()).rename(name);
    return user;
  }

  private void fillTheRoll() {
    User laptop = machine("travel-laptop");
    me.pairWith(peer);
    me.pairWith(laptop);
    sandbox.clock().advance(Duration.ofHours(-30));
    crowd.announce(laptop, "spike", "/code/search", "try-trigrams", "Trying a trigram index");
    sandbox.clock().advance(Duration.ofHours(28));
    crowd.announce(laptop, "docs", "/code/handbook", "main", "Rewriting the onboarding guide");
    sandbox.clock().advance(Duration.ofMinutes(106));
    crowd.announce(peer, "nightly", "/srv/shop", "main", "Watching the nightly build");
    sandbox.clock().advance(Duration.ofSeconds(14 * 60 - 12));
    crowd.announce(me, "checkout", "/code/shop", "retry-payments", "Retrying failed card payments");
    crowd.announce(peer, "migrations", "/srv/shop", "split-orders", "Backfilling the orders table");
    sandbox.clock().advance(Duration.ofSeconds(12));
    crowd.announce(me, "review", "/code/shop", "main", "Reviewing the refunds change");
    crowd.announce(me, "mobile", "/code/shop-app", "dark-mode", "Dark mode for the basket screen");
    crowd.announce(peer, "tests", "/srv/shop", "main", "Chasing a flaky payment test");
  }

  private String send(String from, String to, String text, String... options) {
    List<String> line = new ArrayList<>(List.of("send", "studio#" + to, text));
    line.addAll(List.of(options));
    return peer.as(from).json(line.toArray(String[]::new)).path("id").asText();
  }

  private String status(String id) {
    return peer.json("status", id).path("status").asText();
  }
}
