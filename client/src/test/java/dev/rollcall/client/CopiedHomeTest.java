package dev.rollcall.client;

import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two homes with one key. */
class CopiedHomeTest {
  @RegisterExtension final World world = new World();
  private final Rollcall bob = world.open(world.bob, "api");

  @Test
  void eachGetsItsOwnReceipts() throws IOException {
    HomeFolder copied = copy();
    Rollcall original = world.open(world.alice, "cli");
    Rollcall copy = world.open(copied, "cli");
    Sent first = original.send("bob#api", "from the original");
    Sent second = copy.send("bob#api", "from the copy");
    inbox(bob);

    assertThat(status(copy, second)).isEqualTo(Status.READ);
    assertThat(status(original, first)).isEqualTo(Status.READ);
  }

  @Test
  void bothGetAPairingRequestAndAreToldOfEachOther() throws IOException {
    Rollcall copy = world.open(copy(), "cli");
    Rollcall original = world.open(world.alice, "cli");
    world.open(world.home("carol"), "cli").pairing().request(world.alice.pubkey().toString(), null);
    copy.sync();

    assertThat(texts(inbox(original))).singleElement().asString().contains("A copy of this home");
    assertThat(texts(inbox(copy))).singleElement().asString().contains("A copy of this home");
    assertThat(original.pairing().requests()).hasSize(1).isEqualTo(copy.pairing().requests());
  }

  @Test
  void aHomeWhoseOriginalIsGoneIsNotWarned() throws IOException {
    Rollcall moved = world.open(copy(), "cli");
    moved.sync();
    assertThat(inbox(moved)).isEmpty();
  }

  @Test
  void aMovedHomeHearsOfMailThatItSentBefore() throws IOException {
    Sent sent;
    try (Rollcall before = world.builder(world.alice, "cli").open()) {
      sent = before.send("bob#api", "before the move");
    }
    Rollcall moved = world.open(copy(), "cli");
    inbox(bob);
    world.clock.advance(Duration.ofSeconds(15));
    moved.sync();
    assertThat(inbox(bob)).isEmpty();
    assertThat(status(moved, sent)).isEqualTo(Status.READ);
  }

  private HomeFolder copy() throws IOException {
    world.builder(world.alice, "cli").open().close();
    Path target = world.folder.resolve("copy");
    try (Stream<Path> files = Files.walk(world.alice.folder())) {
      for (Path file : files.toList()) {
        Files.copy(
            file,
            target.resolve(world.alice.folder().relativize(file)),
            StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    return (HomeFolder) Home.at(target);
  }
}
