package dev.rollcall.client.internal.projects;

import static dev.rollcall.client.internal.projects.SignedWork.ofReassignment;
import static dev.rollcall.client.internal.projects.SignedWork.ofRequest;
import static dev.rollcall.client.internal.projects.SignedWork.ofResult;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Seals what a project stored while it was readable. It passes over what is sealed already. */
record Resealing(Relay relay, ProjectTexts texts) {
  private static final int CARD_CHARS_AT_ONCE = 1 << 20;

  Resealing run(Supplier<List<AgentInfo>> storedAgents) {
    requests();
    broadcasts(true);
    broadcasts(false);
    cards(storedAgents.get());
    return this;
  }

  private void requests() {
    long after = 0;
    WorkRequest.Page page;
    do {
      page =
          relay.call(Relay.Call.get(path() + "/requests?after=" + after), WorkRequest.Page.class);
      post(
          "requests",
          page.requests().stream()
              .filter(stored -> isPlain(stored.sig()))
              .map(this::sealed)
              .toList());
      after = page.requests().stream().mapToLong(WorkRequest::seq).reduce(after, Math::max);
    } while (page.more() && !page.requests().isEmpty());
  }

  private ObjectNode sealed(WorkRequest stored) {
    String id = stored.id();
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("text", texts.seal(ofRequest(id, "text"), stored.text()))
            .put("sig", texts.seal(ofRequest(id, "sig"), stored.sig()));
    sealIfPlain(json, "attachments", ofRequest(id, "attachments"), stored.attachments().text());
    sealIfPlain(json, "result", ofResult(stored, "text"), stored.result());
    sealIfPlain(json, "result_sig", ofResult(stored, "sig"), stored.resultSig());
    sealIfPlain(
        json,
        "result_attachments",
        ofResult(stored, "attachments"),
        stored.resultAttachments().text());
    if (stored.reassigned() != null) {
      sealIfPlain(
          json, "reassigned_sig", ofReassignment(id, stored.attempt()), stored.reassigned().sig());
    }
    return json;
  }

  private void broadcasts(boolean pinned) {
    SignedBroadcasts.readPages(
        call -> relay.call(call, SignedBroadcast.Page.class),
        texts.pin().name(),
        pinned,
        page -> {
          List<SignedBroadcast> sealed =
              page.stream()
                  .map(SignedBroadcast.Stored::broadcast)
                  .filter(broadcast -> isPlain(broadcast.sig()))
                  .map(broadcast -> broadcast.mapTexts(texts::seal))
                  .toList();
          if (!sealed.isEmpty()) {
            post("broadcasts", sealed);
          }
          return true;
        });
  }

  private void cards(List<AgentInfo> agents) {
    ObjectNode cards = Json.object();
    int chars = 0;
    for (int i = 0; i < agents.size(); i++) {
      AgentInfo agent = agents.get(i);
      sealIfPlain(cards, agent.name(), "card/" + agent.name(), agent.card());
      chars += cards.path(agent.name()).asText().length();
      if (chars > CARD_CHARS_AT_ONCE || i == agents.size() - 1) {
        post("cards", cards);
        cards = Json.object();
        chars = 0;
      }
    }
  }

  private void sealIfPlain(ObjectNode json, String field, String context, @Nullable String text) {
    if (text != null && !text.isEmpty() && isPlain(text)) {
      json.put(field, texts.seal(context, text));
    }
  }

  private void post(String field, Object sealed) {
    relay.call(Relay.Call.post(path() + "/reseal", Map.of(field, sealed)), JsonNode.class);
  }

  private String path() {
    return "/api/projects/" + texts.pin().name();
  }

  private static boolean isPlain(String text) {
    return GroupKey.namedIn(text).isEmpty();
  }
}
