package dev.rollcall.tools.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who gets at the dashboard. */
class AdmissionTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final User ann = sandbox.user("ann");

  @Test
  void aLinkWorksOnceAndThenTheNextIsPrinted() {
    Dashboard dashboard = Dashboard.of(ann);
    URI first = dashboard.link();

    assertThat(first.getHost()).isEqualTo("127.0.0.1");
    assertThat(dashboard.enter(first.resolve("#token=guess")).status()).isEqualTo(401);
    assertThat(dashboard.enter(first).status()).isEqualTo(200);
    assertThat(dashboard.enter(first).status()).isEqualTo(401);
    assertThat(dashboard.enter(dashboard.link()).status()).isEqualTo(200);
    dashboard.command().stop().exited(0);
  }

  @Test
  void aCallNeedsTheKeyOurHostAndOurOrigin() {
    Dashboard dashboard = Dashboard.of(ann);
    String key = dashboard.visit().authorization();
    String host = dashboard.host();
    String unusedToken = "Authorization: Bearer " + dashboard.link().getFragment().substring(6);

    assertThat(status(dashboard, host, key)).isEqualTo(200);
    assertThat(status(dashboard, "Host: localhost:9", "Origin: http://localhost:9", key))
        .isEqualTo(200);
    assertThat(status(dashboard, host)).isEqualTo(401);
    assertThat(status(dashboard, host, unusedToken)).isEqualTo(401);
    for (String rebound : List.of("rebound.example", "localhost.example", "127.0.0.1.example:80")) {
      assertThat(status(dashboard, "Host: " + rebound, key)).isEqualTo(403);
      assertThat(dashboard.send("GET /", "", "Host: " + rebound).status()).isEqualTo(403);
    }
    for (String origin : List.of("https://other.example", "http://127.0.0.1:9", "null")) {
      assertThat(status(dashboard, host, "Origin: " + origin, key)).isEqualTo(403);
    }
    assertThat(dashboard.send("GET /api/conversations", "", host, key).status()).isEqualTo(405);
  }

  @Test
  void onlyThePagesFilesAreServedUnderAStrictPolicy() {
    Dashboard dashboard = Dashboard.of(ann);

    assertThat(dashboard.send("GET /", "", dashboard.host()).head())
        .contains("200", "default-src 'none'", "frame-ancestors 'none'", "nosniff", "no-store")
        .doesNotContain("unsafe-");
    assertThat(dashboard.send("GET /views/roll.js", "", dashboard.host()).head())
        .contains("text/javascript");
    for (String path :
        List.of("/../../install/link.js", "/%2e%2e/PageCall.class", "/views/", "/no.js")) {
      assertThat(dashboard.send("GET " + path, "", dashboard.host()).status()).isEqualTo(404);
    }
  }

  @Test
  void theBrowserGetsAPrivateFileAndNoToken() throws IOException {
    Path arguments = sandbox.folder("bin").resolve("arguments");
    Path browser = arguments.resolveSibling("browser");
    Files.writeString(
        browser, "#!/bin/sh\necho \"$@\" > \"$0.tmp\" && mv \"$0.tmp\" '" + arguments + "'\n");
    browser.toFile().setExecutable(true);

    Dashboard dashboard = Dashboard.of(ann.with("BROWSER", browser.toString()));
    await().atMost(Running.PATIENCE).until(() -> Files.exists(arguments));
    Path signpost = Path.of(URI.create(Files.readString(arguments).strip()));
    Matcher link = Pattern.compile("href=\"(.*)\"").matcher(Files.readString(signpost));

    assertThat(Files.getPosixFilePermissions(signpost))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(link.find()).isTrue();
    assertThat(dashboard.enter(URI.create(link.group(1))).status()).isEqualTo(200);
    assertThat(signpost).doesNotExist();
    assertThat(dashboard.enter(dashboard.link()).status()).isEqualTo(200);
  }

  @Test
  void aPortThatCannotBeUsedIsNamed() {
    String taken = String.valueOf(Dashboard.of(ann).link().getPort());

    assertThat(ann.run("dashboard", "--port", taken).exited(1).err()).contains(taken, "--port");
    assertThat(ann.run("dashboard", "--port", "70000").exited(2).err()).contains("65535");
  }

  private static int status(Dashboard dashboard, String... headers) {
    return dashboard.send("POST /api/conversations", "{}", headers).status();
  }
}
