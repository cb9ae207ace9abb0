package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import org.jspecify.annotations.Nullable;

/**
 * What a message's plaintext says of its sender, beside the content. Only a log proves the
 * identity.
 *
 * @param head of that identity's log, as the sender knows it; null if it has none
 * @param receipts the signer's mailbox for receipts
 */
public record Origin(Pubkey identity, @Nullable Head head, Address receipts) {
  /** A sender that says nothing is its own identity, and takes receipts at {@code home}. */
  public static Origin of(Envelope envelope, JsonNode plain) {
    String receipts = plain.path("receipts").asText("");
    return new Origin(
        plain.has("identity")
            ? Pubkey.parse(Json.text(plain, "identity"))
            : envelope.from().pubkey(),
        plain.has("head") ? Head.fromJson(plain.get("head")) : null,
        new Address(envelope.signer(), Address.isHome(receipts) ? receipts : Address.HOME));
  }

  public ObjectNode addTo(ObjectNode plain) {
    if (head != null) {
      plain.put("identity", identity.toString()).set("head", head.toJson());
    }
    return plain.put("receipts", receipts.sessionId());
  }
}
