package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("hosts")
class BroadcastHostsIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void anUrgentBroadcastStopsABusyAgentsNextToolCallOnce() throws IOException {
    Shop shop = new Shop(bob);
    try (Desk desk = new Desk(RealHost.PI, shop.admit(sandbox.user("ann")))) {
      Path cart = desk.project().resolve("cart.txt");
      List<Boolean> writtenWhenStopped = new CopyOnWriteArrayList<>();
      desk.model.on(
          "did not run, because an urgent message",
          reason -> {
            writtenWhenStopped.add(Files.exists(cart));
            return new Call("receive_messages", Map.of());
          });
      desk.model.on("Main is broken", mail -> desk.host.create(cart));
      desk.model.on(
          "Make the cart",
          prompt -> {
            // The broadcast comes while the model thinks.
            shop.lead()
                .board()
                .broadcasts()
                .post(NewBroadcast.of("Main is broken").withUrgent(true));
            Desk.settle(Duration.ofSeconds(3));
            return desk.host.create(cart);
          });

      desk.openAs(shop, "api", Map.of());

      desk.prompt("Make the cart");

      desk.eventually(() -> assertThat(cart).exists());
      desk.awaitHeard("Main is broken");
      assertThat(writtenWhenStopped).containsExactly(false);
    }
  }
}
