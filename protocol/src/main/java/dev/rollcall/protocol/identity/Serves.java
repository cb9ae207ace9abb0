package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A device's signed word that a bot runs its identity's seats. With it a seat reaches its owner's
 * person, and no broker has a say in who that is.
 */
public record Serves(Pubkey bot, Pubkey identity, Pubkey device) {
  private static final SignedForm FORM = new SignedForm("serves");

  public static JsonNode sign(Pubkey bot, Pubkey identity, SigningKey device) {
    return FORM.sign(
        Json.object()
            .put("bot", bot.toString())
            .put("identity", identity.toString())
            .put("pubkey", device.pubkey().toString()),
        device);
  }

  /** Empty unless the signature holds. Whether the device is that identity's is not checked. */
  public static Optional<Serves> verify(@Nullable JsonNode json) {
    if (json == null) {
      return Optional.empty();
    }
    try {
      Pubkey device = Pubkey.parse(Json.text(json, "pubkey"));
      FORM.verify(json, device);
      return Optional.of(
          new Serves(
              Pubkey.parse(Json.text(json, "bot")),
              Pubkey.parse(Json.text(json, "identity")),
              device));
    } catch (RollcallException forged) {
      return Optional.empty();
    }
  }
}
