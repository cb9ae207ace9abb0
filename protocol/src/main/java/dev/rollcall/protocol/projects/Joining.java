package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.identity.GroupKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a session asks for when it joins. Start with {@link #as}.
 *
 * @param caps null keeps those on the agent's card
 * @param card null keeps its description
 * @param repoToken the joiner's own token for the project's code host
 */
public record Joining(
    String name,
    @Nullable List<String> caps,
    @Nullable String card,
    boolean managed,
    @Nullable String repoToken) {
  public Joining {
    name = ProjectNames.agent(name);
    caps = caps == null ? null : caps.stream().map(ProjectNames::capability).distinct().toList();
    if (caps != null && caps.size() > ProjectLimits.CAPABILITIES) {
      throw ErrorCode.TOO_LARGE.because(
          "An agent has " + ProjectLimits.CAPABILITIES + " capabilities at most. Name fewer.");
    }
    if (card != null
        && card.length() > ProjectLimits.CARD_CHARS
        && !GroupKey.isSealedWithin(card, 3 * ProjectLimits.CARD_CHARS)) {
      throw ErrorCode.TOO_LARGE.because(
          "A card is " + ProjectLimits.CARD_CHARS + " characters at most. Shorten it.");
    }
    repoToken = repoToken == null ? null : checkedToken(repoToken);
  }

  /** A code host's token, without the spaces that pasting it may have added. */
  public static String checkedToken(String typed) {
    String token = typed.strip();
    if (!token.matches("[!-~]{1,2048}")) {
      throw ErrorCode.BAD_REQUEST.because(
          "A code host's token is printable ASCII, without spaces. Check ROLLCALL_REPO_TOKEN.");
    }
    return token;
  }

  public static Joining as(String name) {
    return new Joining(name, null, null, false, null);
  }

  public static Joining fromJson(JsonNode json) {
    JsonNode caps = json.path("caps");
    if (json.hasNonNull("caps")
        && !(caps.isArray() && caps.valueStream().allMatch(JsonNode::isTextual))) {
      throw ErrorCode.BAD_REQUEST.because("\"caps\" must be an array of strings.");
    }
    return new Joining(
        Json.text(json, "name"),
        caps.isArray() ? caps.valueStream().map(JsonNode::textValue).toList() : null,
        Json.optionalText(json, "card"),
        json.path("managed").booleanValue(),
        Json.optionalText(json, "repo_token"));
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("name", name).put("managed", managed);
    if (caps != null) {
      caps.forEach(json.putArray("caps")::add);
    }
    return Json.putIfPresent(Json.putIfPresent(json, "card", card), "repo_token", repoToken);
  }

  public Joining withCaps(@Nullable List<String> caps) {
    return new Joining(name, caps, card, managed, repoToken);
  }

  public Joining withCard(@Nullable String card) {
    return new Joining(name, caps, card, managed, repoToken);
  }

  public Joining withManaged(boolean managed) {
    return new Joining(name, caps, card, managed, repoToken);
  }

  public Joining withRepoToken(@Nullable String repoToken) {
    return new Joining(name, caps, card, managed, repoToken);
  }

  /** Leaves the token out, so that logging this leaks nothing. */
  @Override
  public String toString() {
    return "joining as " + name;
  }
}
