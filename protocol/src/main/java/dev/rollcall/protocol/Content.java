package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is sealed inside a message. */
public sealed interface Content
    permits Content.Note,
        Content.Goodbye,
        Content.Receipt,
        Content.PairRequest,
        Content.PairAccept,
        ForPerson {
  /** How many kinds this release knows. A later one knows these, and more. */
  static int kindsKnown() {
    return Content.class.getPermittedSubclasses().length;
  }

  /** The {@code kind} on the wire. */
  String kind();

  /** The fields beside {@code kind}. */
  ObjectNode fields();

  default ObjectNode toJson() {
    return fields().put("kind", kind());
  }

  /** Empty for a kind that this release does not know. */
  static Optional<Content> parse(JsonNode json) {
    return Optional.ofNullable(
        switch (Json.text(json, "kind")) {
          case Note.KIND ->
              new Note(
                  Json.text(json, "text"),
                  Json.optionalText(json, "in_reply_to"),
                  Json.optionalText(json, "replaces"),
                  json.path("question").booleanValue(),
                  json.path("urgent").booleanValue(),
                  Attachment.listIn(json.path("attachments")));
          case Goodbye.KIND -> new Goodbye(Json.text(json, "text"));
          case Receipt.KIND ->
              new Receipt(
                  json.path("ids").valueStream().map(JsonNode::asText).toList(),
                  Status.parse(Json.text(json, "status")),
                  Json.optionalText(json, "reason"));
          case PairRequest.KIND -> new PairRequest(Json.text(json, "name"));
          case PairAccept.KIND ->
              new PairAccept(Json.text(json, "name"), Json.text(json, "in_reply_to"));
          case ForPerson.Raised.KIND -> ForPerson.Raised.parse(json);
          case ForPerson.Ended.KIND -> ForPerson.Ended.parse(json);
          case ForPerson.Answered.KIND -> ForPerson.Answered.parse(json);
          default -> null;
        });
  }

  /**
   * Text from one session to another.
   *
   * @param question whether its session waits for one answer, and then ends
   * @param urgent whether it comes before other mail
   */
  record Note(
      String text,
      @Nullable String inReplyTo,
      @Nullable String replaces,
      boolean question,
      boolean urgent,
      List<Attachment> attachments)
      implements Content {
    public static final String KIND = "text";

    public Note {
      Text.requireWithinLimit(text);
      Stream.of(inReplyTo, replaces).filter(Objects::nonNull).forEach(Envelope::requireId);
    }

    public Note(String text, @Nullable String inReplyTo, @Nullable String replaces) {
      this(text, inReplyTo, replaces, false, false, List.of());
    }

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      ObjectNode json = Attachment.putList(Json.object().put("text", text), attachments);
      Json.putIfPresent(json, "in_reply_to", inReplyTo);
      if (urgent) {
        json.put("urgent", true);
      }
      if (question) {
        json.put("question", true);
      }
      return Json.putIfPresent(json, "replaces", replaces);
    }
  }

  /** Word that the sending session has ended. */
  record Goodbye(String text) implements Content {
    public static final String KIND = "goodbye";

    public Goodbye {
      Text.requireWithinLimit(text);
    }

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      return Json.object().put("text", text);
    }
  }

  /** What became of some messages, from their recipient. */
  record Receipt(List<String> ids, Status status, @Nullable String reason) implements Content {
    public static final String KIND = "receipt";

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      ObjectNode json = Json.object().put("status", status.toString());
      ids.forEach(json.putArray("ids")::add);
      return Json.putIfPresent(json, "reason", reason);
    }
  }

  /** A stranger asks to become a peer. */
  record PairRequest(String name) implements Content {
    public static final String KIND = "pair_request";

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      return Json.object().put("name", name);
    }
  }

  /** A person accepted the request with the id {@code inReplyTo}. */
  record PairAccept(String name, String inReplyTo) implements Content {
    public static final String KIND = "pair_accept";

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      return Json.object().put("name", name).put("in_reply_to", inReplyTo);
    }
  }
}
