package dev.rollcall.client;

import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A member gets a project's new key only after the news that is sealed under it. */
class LateKeyTest {
  @RegisterExtension final World world = new World();
  private final Liar liar = new Liar();
  private final Projects alices = Projects.of(world.open(world.alice, "work"));
  private final Rollcall bob =
      world.closeLater(world.builder(world.bob, "work").transport(liar::around).open());

  @Test
  void theNewsIsToldOnceItOpensAndHoldsNoOtherUp() {
    alices.create("shop");
    Project shop = alices.named("shop");
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    shop.invite("eve", SigningKey.generate().pubkey(), Member.Role.MEMBER);
    Agent lead = alices.join("shop", Joining.as("lead").withCaps(List.of("lead")));
    Agent worker = Projects.of(bob).join("shop", Joining.as("worker").withCaps(List.of("work")));
    String early = worker.post("cap:lead", "Port it").id();
    lead.post("cap:work", "Under the old key");
    shop.remove("eve");
    lead.complete(lead.claim(early).id(), "Ported");
    lead.post("cap:work", "Under the new key");
    lead.board().broadcasts().post(NewBroadcast.of("For all"));

    liar.alter(
        "/logs/read",
        reply -> reply.findParents("wraps").forEach(log -> ((ObjectNode) log).putArray("wraps")));
    worker.collect();
    worker.collect();
    assertThat(texts(inbox(bob))).singleElement().asString().contains("Under the old key");

    liar.stop();
    worker.collect();
    assertThat(texts(inbox(bob)))
        .hasSize(3)
        .contains("For all")
        .anyMatch(text -> text.contains("Ported"))
        .anyMatch(text -> text.contains("Under the new key"));
    worker.collect();
    assertThat(inbox(bob)).isEmpty();
  }
}
