package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Mail about what needs an identity's person. Each of their devices gets a copy. */
public sealed interface ForPerson extends Content {
  List<String> KINDS = List.of(Raised.KIND, Ended.KIND, Answered.KIND);

  /** The item that it is about. */
  String item();

  /**
   * Something needs the person.
   *
   * @param cause the item's kind, such as {@code question}
   * @param source the session that it is from
   * @param serves a seat's {@link dev.rollcall.protocol.identity.Serves}
   */
  record Raised(
      String item,
      String cause,
      String from,
      Address source,
      String text,
      List<String> options,
      long ts,
      @Nullable JsonNode serves)
      implements ForPerson {
    public static final String KIND = "attention";
    private static final int OPTIONS = 10;
    private static final int OPTION_CHARS = 200;

    public Raised {
      Envelope.requireId(item);
      Text.requireWithinLimit(text);
      options = List.copyOf(options);
      if (options.size() > OPTIONS
          || options.stream().anyMatch(one -> one.isBlank() || one.length() > OPTION_CHARS)) {
        throw ErrorCode.BAD_REQUEST.because(
            "A question has 10 options at most, each of 1 to 200 characters.");
      }
    }

    public static Raised parse(JsonNode json) {
      return new Raised(
          Json.text(json, "item"),
          Json.text(json, "cause"),
          Json.text(json, "from"),
          Address.parse(Json.text(json, "source")),
          Json.text(json, "text"),
          json.path("options").valueStream().map(JsonNode::asText).toList(),
          Json.integer(json, "ts"),
          json.get("serves"));
    }

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      ObjectNode json = Json.object().put("item", item).put("cause", cause).put("from", from);
      json.put("source", source.toString()).put("text", text).put("ts", ts);
      options.forEach(json.putArray("options")::add);
      return serves == null ? json : json.set("serves", serves);
    }
  }

  /** The item's cause has gone. */
  record Ended(String item, @Nullable JsonNode serves) implements ForPerson {
    public static final String KIND = "attention_end";

    public Ended {
      Envelope.requireId(item);
    }

    static Ended parse(JsonNode json) {
      return new Ended(Json.text(json, "item"), json.get("serves"));
    }

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      ObjectNode json = Json.object().put("item", item);
      return serves == null ? json : json.set("serves", serves);
    }
  }

  /**
   * The person's answer. Its signature also covers the question as they saw it.
   *
   * @param name what the device calls itself
   */
  record Answered(String item, String answer, String sig, String name) implements ForPerson {
    public static final String KIND = "answer";
    private static final SignedForm FORM = new SignedForm("answer");

    public Answered {
      Envelope.requireId(item);
      Text.requireWithinLimit(answer);
    }

    public static Answered sign(Raised question, String answer, SigningKey device, String name) {
      ObjectNode signed = FORM.sign(form(question, answer, device.pubkey()), device);
      return new Answered(question.item(), answer, Json.text(signed, "sig"), name);
    }

    static Answered parse(JsonNode json) {
      return new Answered(
          Json.text(json, "item"),
          Json.text(json, "answer"),
          Json.text(json, "sig"),
          Json.text(json, "name"));
    }

    /** Whether that device gave it to exactly this question. */
    public boolean isTo(Raised question, Pubkey device) {
      try {
        FORM.verify(form(question, answer, device).put("sig", sig), device);
        return true;
      } catch (RollcallException forged) {
        return false;
      }
    }

    @Override
    public String kind() {
      return KIND;
    }

    @Override
    public ObjectNode fields() {
      return Json.object()
          .put("item", item)
          .put("answer", answer)
          .put("sig", sig)
          .put("name", name);
    }

    private static ObjectNode form(Raised question, String answer, Pubkey device) {
      ObjectNode form = Json.object().put("question", question.item()).put("text", question.text());
      question.options().forEach(form.putArray("options")::add);
      return form.put("answer", answer).put("pubkey", device.toString());
    }
  }
}
