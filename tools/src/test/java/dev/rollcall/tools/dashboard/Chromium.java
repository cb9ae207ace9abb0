package dev.rollcall.tools.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.ColorScheme;
import dev.rollcall.tools.testing.Running;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The Chromium on the PATH. A test fails if its pages throw, break their content security policy or
 * ask for anything from elsewhere.
 */
final class Chromium implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
  private static final Path PICTURES = Path.of("target", "screenshots");

  private final List<String> faults = new ArrayList<>();
  private Playwright playwright;
  private Browser browser;

  @Override
  public void beforeAll(ExtensionContext tests) {
    Path program =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, "chromium"))
            .filter(Files::isExecutable)
            .findFirst()
            .orElseThrow(() -> new AssertionError("These tests need `chromium` on the PATH."));
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    browser =
        playwright.chromium().launch(new BrowserType.LaunchOptions().setExecutablePath(program));
    PlaywrightAssertions.setDefaultAssertionTimeout(Running.PATIENCE.toMillis());
  }

  /** Opens the link in a browser that has never seen the dashboard. */
  Page open(URI link) {
    Page page =
        browser
            .newContext(
                new Browser.NewContextOptions().setViewportSize(1280, 800).setLocale("en-GB"))
            .newPage();
    page.onPageError(faults::add);
    page.onConsoleMessage(
        message -> {
          if (message.type().equals("error")
              && !message.text().startsWith("Failed to load resource")) {
            faults.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (!request.url().startsWith("http://" + link.getAuthority() + "/")) {
            faults.add("Asked for " + request.url());
          }
        });
    page.navigate(link.toString());
    return page;
  }

  /** Saves the page light, dark and narrow, to be looked at. None may scroll sideways. */
  static void photograph(Page page, String name) {
    page.evaluate("scrollTo(0, 0)");
    shoot(page, name + "-light");
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
    shoot(page, name + "-dark");
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.LIGHT));
    page.setViewportSize(380, 800);
    shoot(page, name + "-narrow");
    page.setViewportSize(1280, 800);
  }

  private static void shoot(Page page, String name) {
    page.screenshot(
        new Page.ScreenshotOptions()
            .setFullPage((boolean) page.evaluate("document.body.scrollHeight < 5000"))
            .setPath(PICTURES.resolve(name + ".png")));
    assertThat(page.evaluate("document.documentElement.scrollWidth - innerWidth"))
        .as("how far %s scrolls sideways", name)
        .isEqualTo(0);
  }

  @Override
  public void afterEach(ExtensionContext test) {
    browser.contexts().forEach(BrowserContext::close);
    List<String> found = List.copyOf(faults);
    faults.clear();
    assertThat(found).isEmpty();
  }

  @Override
  public void afterAll(ExtensionContext tests) {
    if (playwright != null) {
      playwright.close();
    }
  }
}
