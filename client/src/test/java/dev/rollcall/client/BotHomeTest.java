package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Line;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BotHomeTest {
  private final SigningKey key = SigningKey.generate();
  private final Invite relay = new Invite(RelayUrl.LOCAL, "a".repeat(64), null);
  private final String token = new Line(Line.Purpose.BOT, relay, key, "ci", "shop", null).encode();
  @TempDir Path folder;

  @Test
  void aTokenAndAHomeOfTheFirstReleaseGoOnAsTheyWere() throws IOException {
    byte[] json =
        Json.bytes(
            relay.toJson().put("name", "ci").put("seed", HexFormat.of().formatHex(key.seed())));
    Home home =
        home("old", "rollcallbot1_" + Base64.getUrlEncoder().withoutPadding().encodeToString(json));
    Files.createFile(Files.createDirectories(home.folder()).resolve("state.db"));

    assertThat(home.pubkey()).isEqualTo(key.pubkey());
    assertThat(home.relays()).containsExactly(relay);
    assertThat(home.sharedSession()).isEqualTo("cli");
  }

  @Test
  void eachHomeKeepsASessionOfItsOwn() {
    assertThat(home("one", token).sharedSession())
        .isEqualTo(home("one", token).sharedSession())
        .isNotEqualTo(home("two", token).sharedSession());
  }

  @Test
  void itsTokenOutranksABrokerOfItsOwn() {
    Home home = home("one", token);
    home.setOwnBroker(List.of(new Invite(relay.url(), "b".repeat(64), null)));
    assertThat(home.relays()).containsExactly(relay);
  }

  @Test
  void aDamagedTokenOrAnotherKindOfLineIsRefused() {
    assertThatThrownBy(() -> home("one", token.substring(0, token.length() - 3)))
        .hasMessageContaining("ROLLCALL_BOT_TOKEN is damaged");
    String member = new Line(Line.Purpose.MEMBER, relay, key, "bob", "shop", null).encode();
    assertThatThrownBy(() -> home("one", member)).hasMessageContaining("for `rollcall init`");
  }

  private Home home(String name, String line) {
    return Home.from(
        Map.of("ROLLCALL_HOME", folder.resolve(name).toString(), "ROLLCALL_BOT_TOKEN", line));
  }
}
