package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;

/**
 * An identity's relays, peers and projects, as a relay keeps them for its devices.
 *
 * @param sealed under the identity's group key, with the context {@link #CONTEXT}
 */
public record Profile(Pubkey identity, Pubkey by, long version, String sealed) {
  public static final String CONTEXT = "profile";
  public static final int MAX_BYTES = 1 << 20;
  private static final SignedForm FORM = new SignedForm("profile");

  /** Checks the signature. Whether the signer counts is for {@link DeviceLog#vouchesFor}. */
  public static Profile verify(JsonNode json) {
    Profile profile =
        new Profile(
            Pubkey.parse(Json.text(json, "identity")),
            Pubkey.parse(Json.text(json, "by")),
            Json.integer(json, "version"),
            Json.text(json, "sealed"));
    FORM.verify(json, profile.by);
    return profile;
  }

  public ObjectNode sign(SigningKey device) {
    return FORM.sign(toJson(), device);
  }

  /** The group key that it is sealed under. */
  public Pubkey key() {
    return GroupKey.namedIn(sealed)
        .orElseThrow(
            () -> ErrorCode.NOT_SEALED.because("A profile is a sealed text. Seal it first."));
  }

  public String hash() {
    return FORM.hash(toJson());
  }

  private ObjectNode toJson() {
    return Json.object()
        .put("identity", identity.toString())
        .put("by", by.toString())
        .put("version", version)
        .put("sealed", sealed);
  }
}
