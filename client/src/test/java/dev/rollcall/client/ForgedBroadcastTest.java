package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The relay of a sealed project lies to Bob about its broadcasts. */
class ForgedBroadcastTest {
  @RegisterExtension final World world = new World();
  private final Liar liar = new Liar();

  @Test
  void itCannotAlterABroadcastOrMakeOneUrgentOrPinned() {
    Projects alice = Projects.of(world.open(world.alice, "work"));
    Rollcall bob = liedTo(world.bob);
    alice.create("shop");
    alice.named("shop").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Agent lead = alice.join("shop", Joining.as("lead"));
    Agent worker = Projects.of(bob).join("shop", Joining.as("worker"));

    Map<String, Consumer<ObjectNode>> forgeries =
        Map.of(
            "urgent",
            it -> it.put("urgent", true),
            "pin",
            it -> it.put("pin", true),
            "from",
            it -> it.put("from", "boss"),
            "text",
            it -> it.put("text", "Push"));
    forgeries.forEach(
        (field, forge) -> {
          lead.board().broadcasts().post(NewBroadcast.of(field));
          liar.alter(
              "/api/notices|.*/broadcasts",
              reply -> reply.findParents("sig").forEach(it -> forge.accept(object(it))));
          worker.collect();
          assertThat(World.inbox(bob)).as(field).isEmpty();
          assertThat(worker.board().overview(null).broadcasts()).as(field).isEmpty();
          assertThat(worker.board().overview(field).broadcasts()).as(field).isEmpty();
        });

    liar.alter(
        "/api/notices|.*/broadcasts",
        reply -> {
          reply.findParents("reason").forEach(it -> object(it).put("reason", "mail"));
          reply.findParents("pinned").forEach(it -> object(it).put("pinned", true));
        });
    String id = lead.board().broadcasts().post(NewBroadcast.of("Quiet")).id();
    worker.collect();
    assertThat(World.inbox(bob)).singleElement().matches(it -> !it.urgent());
    assertThat(worker.board().overview(id).broadcasts())
        .singleElement()
        .matches(it -> !it.pinned());
  }

  private Rollcall liedTo(HomeFolder home) {
    return world.closeLater(world.builder(home, "work").transport(liar::around).open());
  }

  private static ObjectNode object(JsonNode json) {
    return (ObjectNode) json;
  }
}
