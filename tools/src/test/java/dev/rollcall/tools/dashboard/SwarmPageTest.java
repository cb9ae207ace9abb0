package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.rollcall.tools.dashboard.Chromium.photograph;
import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.linesOf;

import com.microsoft.playwright.Page;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A swarm with a real controller, whose seats sleep while the test works in their stead. */
@Tag("browser")
class SwarmPageTest {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final Map<String, String> claims = new LinkedHashMap<>();
  private final Deque<String> open = new ArrayDeque<>();
  private Workshop shop;
  private User lead;

  @BeforeEach
  void setUpAnHourAgo() {
    sandbox.clock().advance(Duration.ofHours(-1));
    sandbox.startBroker();
    shop = Workshop.in(sandbox);
    lead = Workshop.join(shop.alice(), "lead", "Splits the release into requests");
    String seat = "echo \"$ROLLCALL_HOME\" >> '%s'; exec sleep 900";
    shop.alice()
        .ok(
            Stream.concat(
                    Stream.of(
                        "swarm shop init --quota 6 --cap java --seat-memory 1MiB -- sh -c"
                            .split(" ")),
                    Stream.of(seat.formatted(homes())))
                .toArray(String[]::new));
  }

  @AfterEach
  void endSeats() {
    shop.alice().ok("swarm", "shop", "stop");
  }

  @Test
  void seatsAreChartedAndFindingsListed() {
    post("Index the orders-by-customer query", "Upgrade the card gateway's client");
    pass(10);
    post("Round VAT on the total", "Cache the price list", "Page the order history");
    pass(12);
    finish(4);
    pass(12);
    post(
        "Retry failed card payments, with a back-off",
        "Split the orders table by year",
        "Allow partial refunds");
    pass(10);
    post(
        "Find out why the checkout test fails around midnight",
        "Send a receipt for each refund",
        "Write the release notes");
    pass(12);
    finish(1);
    pass(1);
    List<User> working = claims.keySet().stream().map(this::seat).toList();
    working.get(1).ok("presence", "input", "Run the migration on staging?");
    working.get(2).ok("presence", "idle");
    pass(3);

    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator(".capacity")).containsText("6running, for a target of 6");
    assertThat(page.locator(".chart svg"))
        .hasAttribute("aria-label", Pattern.compile("At most 6 seats"));
    assertThat(page.locator(".findings")).containsText("Run the migration on staging?");
    assertThat(page.locator(".findings")).containsText("IDLE_WITH_CLAIM");
    assertThat(page.locator(".complaint")).hasCount(0);
    assertThat(page.locator(".request")).hasCount(11);
    assertThat(page.locator(".agents")).containsText("Next, nothing");
    photograph(page, "swarm");

    page.locator(".chart svg").hover();
    assertThat(page.locator(".legend")).containsText("Seats 1Target 1");

    shop.alice().ok("swarm", "shop", "stop");
    assertThat(page.locator(".capacity strong")).hasText("0");
    assertThat(page.locator(".finding")).hasCount(0);
    assertThat(page).hasTitle("Rollcall");
  }

  @Test
  void aPromptStaysTextAndAnAbsentControllerIsNamed() {
    Page page = shop.openIn(CHROMIUM);
    assertThat(page.locator(".findings")).containsText("No pass has run yet");

    String markup = "<img src=x onerror=alert(1)><b>bold</b>`code`";
    Workshop.join(shop.bob(), "odd", "")
        .ok("presence", "input", markup + "\u202e" + "W".repeat(300));
    pass(3);
    shop.alice().ok("swarm", "shop", "hold");
    sandbox.clock().advance(Duration.ofMinutes(10));

    assertThat(page.locator(".finding")).containsText(markup + "\\u202e");
    assertThat(page.locator(".finding :is(img, b, code)")).hasCount(0);
    assertThat(page.locator(".findings")).containsText("No controller is looking after");
    assertThat(page.locator("section.seats")).containsText("on hold");
    photograph(page, "swarm-unattended");
  }

  private void post(String... texts) {
    Stream.of(texts).forEach(text -> open.add(Workshop.post(lead, "cap:java", text)));
  }

  /** A pass each minute, after which every free seat claims a request. */
  private void pass(int minutes) {
    for (int minute = 0; minute < minutes; minute++) {
      sandbox.clock().advance(Duration.ofMinutes(1));
      shop.alice().ok("swarm", "tick");
      for (String session : seats()) {
        if (!claims.containsKey(session) && !open.isEmpty()) {
          claims.put(session, open.remove());
          seat(session).ok("claim", claims.get(session));
        }
      }
      if (minute % 4 == 3) {
        claims.forEach((session, id) -> seat(session).ok("renew-claim", id));
        lead.ok("presence", "active");
      }
    }
  }

  private void finish(int requests) {
    for (String session : List.copyOf(claims.keySet()).subList(0, requests)) {
      seat(session).ok("complete", claims.remove(session));
      seat(session).ok("presence", "idle");
    }
  }

  /** Seats have a home of their own, which each writes down here. */
  private Path homes() {
    return shop.alice().folder().resolve("homes");
  }

  private User seat(String session) {
    eventually(() -> assertThat(homes()).isNotEmptyFile());
    return shop.alice().as(session).with("ROLLCALL_HOME", linesOf(homes()).get(0));
  }

  private List<String> seats() {
    try (Rollcall client = shop.open(shop.alice())) {
      return Swarms.of(client).named("shop").observe().memory().seats().stream()
          .map(ControllerState.Seat::session)
          .toList();
    }
  }
}
