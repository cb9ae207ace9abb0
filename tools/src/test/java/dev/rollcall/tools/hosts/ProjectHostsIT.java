package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real hosts as agents of a project. */
@Tag("hosts")
class ProjectHostsIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @ParameterizedTest
  @CsvSource({
    "CLAUDE,CODEX",
    "CODEX,CLAUDE",
    "OPENCODE1,PI",
    "PI,OPENCODE2",
    "OPENCODE2,OPENCODE1"
  })
  void onePostsARequestAndTheOtherWakesClaimsAndCompletesIt(RealHost asking, RealHost working)
      throws IOException {
    Shop shop = new Shop(bob);
    try (Desk author = new Desk(asking, shop.admit(sandbox.user("ann")));
        Desk worker = new Desk(working, shop.admit(sandbox.user("cy")))) {
      worker.model.workOnRequests();
      author.model.on(
          "Ask for a review",
          prompt ->
              new Call("post_request", Map.of("target", "cap:review", "text", "Check the cart")));
      author.model.on("\\[Rollcall notice", notice -> new Call("receive_messages", Map.of()));
      worker.openAs(shop, "reviewer", Map.of("caps", List.of("review")));
      author.openAs(shop, "api", Map.of());

      author.prompt("Ask for a review");
      author.awaitHeard("| > " + MockModel.RESULT);
      assertThat(shop.project().requests(WorkRequest.State.DONE))
          .extracting(WorkRequest::holder)
          .containsExactly("reviewer");
      assertThat(worker.model.heard())
          .filteredOn(news -> news.contains("[Rollcall notice"))
          .singleElement()
          .asString()
          .doesNotContain("cart");
      worker.awaitHeard("| Check the cart");
      shop.awaitState("reviewer", AgentInfo.State.IDLE);
      shop.awaitState("api", AgentInfo.State.IDLE);

      worker.quit();
      shop.awaitState("reviewer", AgentInfo.State.OFFLINE);
    }
  }

  @ParameterizedTest
  @CsvSource({"CLAUDE", "CODEX", "PI"})
  void afterClearItIsTheSameAgentAndIsToldWhatItHolds(RealHost host) throws IOException {
    Shop shop = new Shop(bob);
    try (Desk desk = new Desk(host, shop.admit(sandbox.user("ann")))) {
      String id = shop.lead().post("@ann", "Check the cart").id();
      desk.model.on("Take it", prompt -> new Call("claim_request", Map.of("id", id)));
      desk.openAs(shop, "api", Map.of());
      desk.prompt("Take it");
      desk.awaitHeard("| Check the cart");
      shop.awaitState("api", AgentInfo.State.IDLE);
      String before = shop.agent("api").session();

      desk.type(host.clear);
      Desk.settle(Duration.ofSeconds(3));
      desk.model.on("Look around", prompt -> new Call("history", Map.of()));
      desk.prompt("Look around");

      desk.awaitHeard("You are the agent shop/api, and hold the request " + id.substring(0, 8));
      shop.awaitState("api", AgentInfo.State.IDLE);
      assertThat(shop.agent("api").session()).isNotEqualTo(before);
    }
  }
}
