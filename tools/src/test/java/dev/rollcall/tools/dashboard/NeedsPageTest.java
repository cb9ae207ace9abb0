package dev.rollcall.tools.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.rollcall.tools.dashboard.Chromium.photograph;
import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Page;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The first view: what needs the person. */
@Tag("browser")
class NeedsPageTest {
  @RegisterExtension static final Chromium CHROMIUM = new Chromium();
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private User ann;
  private User bob;

  @BeforeEach
  void pair() {
    sandbox.startBroker();
    ann = sandbox.user("ann");
    bob = sandbox.user("bob");
    ann.pairWith(bob);
  }

  @Test
  @Tag("smoke")
  void aQuestionFromAnotherDeviceIsAnsweredWithOneClick() {
    User server = sandbox.user("server");
    server.ok("init", ann.json("device", "invite").path("invite").asText(), "--device", "server");
    bob.ok("send", "ann#person", "Can we tag the release today?");
    sandbox.user("cy").ok("pair", "request", ann.key().toString());
    Page page = CHROMIUM.open(Dashboard.of(ann).link());
    try (Asker asker =
        Asker.of(server, "Drop the <b>old</b> orders table?", "Drop it", "Keep it")) {
      assertThat(page).hasTitle("(4) Rollcall");
      assertThat(page.locator(".need").first()).containsText("Drop the <b>old</b> orders table?");
      assertThat(page.locator(".need:has(code)")).containsText("was added to your identity");
      photograph(page, "needs");

      page.getByText("Keep it").click();

      eventually(() -> assertThat(asker.answers()).singleElement().asString().endsWith("Keep it"));
      assertThat(page).hasTitle("(3) Rollcall");
    }
    page.locator(".need:has-text('release today')").getByText("Open").click();
    assertThat(page).hasTitle("(2) Rollcall");
  }

  @Test
  void aWindowWithoutTheFocusNotifiesOfWhoAndWhichKind() {
    Page page = CHROMIUM.open(Dashboard.of(ann).link());
    assertThat(page.locator("main")).containsText("Nothing needs you");
    page.evaluate(
        """
        document.hasFocus = () => false;
        window.told = [];
        window.Notification = class {
          static permission = "granted";
          constructor(title, { body }) { told.push(body); }
        };
        null
        """);

    bob.ok("send", "ann#person", "The password is swordfish");

    assertThat(page).hasTitle("(1) Rollcall");
    assertThat(page.evaluate("told.join()")).isEqualTo("bob: mail");

    page.evaluate(
        """
        import("/notify.js").then(({ notifyOfNew }) => {
          for (const ts of [1, 1, 2]) notifyOfNew([{ id: "a", kind: "finding", from: "shop", ts }]);
        })
        """);
    assertThat(page.evaluate("told.join()"))
        .as("a finding that lasts notifies once, and again if it comes back")
        .isEqualTo("bob: mail,shop: finding,shop: finding");
  }
}
