package dev.rollcall.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Devices as a person meets them, at a broker with TLS and tokens. */
class DeviceCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User server = user("server");
  private final User laptop = user("laptop");
  private final User desk = user("desk");
  private String url;
  private JsonNode lines;

  @BeforeEach
  void startAndInvite() {
    Running broker = server.start("broker", "--json", "--listen", "0.0.0.0:0").awaitOut("}");
    url = "https://127.0.0.1:" + Json.parse(broker.out()).get("port");
    laptop.ok("init", "--name", "alice", invite());
    laptop.ok("peer", "add", "server", server.key().toString());
    lines = laptop.json("device", "invite");
  }

  @Test
  void aLineNeedsADeviceNameAndWorksOnce() {
    String line = lines.get("invite").asText();
    assertThat(failure(desk, "init", line)).isEqualTo("BAD_INVITE");
    assertThat(failure(desk, "init", line.substring(0, line.length() - 3), "--device", "desk"))
        .isEqualTo("BAD_INVITE");
    assertThat(failure(desk, "init", invite(), "--device", "desk")).isEqualTo("BAD_INVITE");

    String pasted = "> " + line.substring(0, 70) + "\r\n> " + line.substring(70) + "\r\n";
    desk.feed(pasted.getBytes(UTF_8), "init", "--device", "desk").exited(0);
    assertThat(desk.json("whoami").get("identity").asText()).isEqualTo(laptop.key().toString());
    assertThat(failure(user("third"), "init", line, "--device", "third")).isEqualTo("INVITE_USED");

    desk.ok("peer", "remove", "server");
    assertThat(laptop.json("peer", "list")).isEmpty();
    assertThat(laptop.json("device", "revoke", "desk").get(0).get("key").asText())
        .isEqualTo(desk.key().toString());
    assertThat(failure(desk, "device", "invite")).isEqualTo("DEVICE_REVOKED");
  }

  @Test
  void theRecoveryLineIsStoredNowhereAndOnlyItselfReplacesIt() throws IOException {
    String old = lines.get("recovery").asText();
    assertThat(failure(laptop, "device", "recovery")).isEqualTo("NOT_ALLOWED");
    String next =
        Json.parse(laptop.feed(old.getBytes(UTF_8), "device", "recovery", "--json").exited(0).out())
            .get("invite")
            .asText();

    try (Stream<Path> files = Files.walk(laptop.home())) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
            .doesNotContain(next, HexFormat.of().formatHex(Line.parse(next).key().seed()));
      }
    }
    desk.run("init", old, "--device", "desk").exited(1);
    assertThat(desk.json("init", next, "--device", "desk").get("recovery").asText())
        .startsWith("rollcall2_");
  }

  @Test
  void afterARotationTheRecoveryLineWorksWithAFreshInvite() {
    String fresh = server.ok("invite", "--url", url, "--rotate").out().strip();
    String recovery = lines.get("recovery").asText();
    desk.run("init", recovery, "--device", "desk").exited(1);

    desk.ok("init", fresh);
    desk.ok("init", recovery, "--device", "desk");
    assertThat(desk.json("peer", "list")).hasSize(1);
  }

  private User user(String name) {
    return sandbox.user(name).with("ROLLCALL_URL", null);
  }

  private String invite() {
    return server.ok("invite", "--url", url).out().strip();
  }

  private static String failure(User user, String... arguments) {
    return user.run(Stream.concat(Stream.of("--json"), Stream.of(arguments)).toArray(String[]::new))
        .exited(1)
        .json()
        .get("code")
        .asText();
  }
}
