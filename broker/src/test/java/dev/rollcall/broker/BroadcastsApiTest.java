package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The room that a project has for broadcasts. */
class BroadcastsApiTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.MEMORY;
  }

  @Test
  void thoseOfARevokedBotGiveWay(@TempDir Path folder) {
    broker.settings.database(database(folder));
    SigningKey bot = shop.create("").invite("ci", "bot");
    // JSON takes six bytes for each of these, so that 21 fill the 32 MiB.
    String large = "\1".repeat(Limits.TEXT_BYTES);
    post(shop.alice, "alice", false, "Kept").expect(200);
    post(bot, "ci", true, "Pinned").expect(200);
    for (int i = 0; i < 21; i++) {
      post(bot, "ci", false, large).expect(200);
    }
    post(shop.alice, "alice", false, large).expect(ErrorCode.STORAGE_FULL);

    shop.remove("ci").expect(200);

    post(shop.alice, "alice", true, "Stop").expect(200);
    assertThat(shop.get("/broadcasts?pinned=true").findValuesAsText("text"))
        .containsExactly("Stop");
    post(shop.alice, "alice", false, large).expect(200);
    assertThat(shop.get("/broadcasts?before=5").findValuesAsText("text")).containsExactly("Kept");
  }

  private Response post(SigningKey key, String member, boolean pin, String text) {
    SignedBroadcast broadcast =
        new SignedBroadcast(
            Envelope.newId(),
            "shop",
            "@" + member,
            key.pubkey(),
            broker.clock.millis(),
            false,
            pin,
            null,
            text,
            "",
            "");
    return shop.as(key)
        .post("/api/projects/shop/broadcasts", "%s", Json.string(broadcast.signedBy(key)));
  }
}
