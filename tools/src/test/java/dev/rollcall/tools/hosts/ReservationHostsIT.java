package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two different real hosts, in two worktrees of one repository. */
@Tag("hosts")
class ReservationHostsIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void theSecondToTouchAFileIsStoppedOnceAndToldWhoHasIt() throws IOException {
    Shop shop = new Shop(bob);
    try (Desk first = new Desk(RealHost.PI, shop.admit(sandbox.user("ann")));
        Desk second = new Desk(RealHost.OPENCODE1, shop.admit(sandbox.user("cy")))) {
      first
          .user
          .shell(
              """
              cd shop && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m One
              rm -r '%1$s/.git' && git worktree add -q '%1$s'"""
                  .formatted(second.project()))
          .exited(0);
      Path hers = first.project().resolve("cart.txt");
      Path his = second.project().resolve("cart.txt");
      List<Boolean> writtenWhenStopped = new CopyOnWriteArrayList<>();
      first.model.on("Make the cart", prompt -> first.host.create(hers));
      first.model.on("\\[Rollcall notice", notice -> new Call("receive_messages", Map.of()));
      second.model.on(
          "api has just edited \\W+cart.txt",
          reason -> {
            writtenWhenStopped.add(Files.exists(his));
            return second.host.create(his);
          });
      second.model.on("Make the cart", prompt -> second.host.create(his));
      first.openAs(shop, "api", Map.of());
      second.openAs(shop, "web", Map.of());

      first.prompt("Make the cart");
      first.eventually(() -> assertThat(hers).exists());
      first.eventually(() -> assertThat(shop.lead().reservations().list()).hasSize(1));
      second.prompt("Make the cart");

      second.eventually(() -> assertThat(his).exists());
      assertThat(writtenWhenStopped).containsExactly(false);
      first.awaitHeard("web was told of your reservation, and went on to edit");
    }
  }
}
