package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.hpke.HPKE;
import org.bouncycastle.crypto.params.X25519PublicKeyParameters;

/** RFC 9180 in base mode, written as base64 of the encapsulated key and the ciphertext. */
public record Sealing(String type) {

  public String seal(Pubkey recipient, byte[] aad, byte[] plain) {
    try {
      var sender = suite().setupBaseS(new X25519PublicKeyParameters(recipient.x25519()), info());
      byte[] enc = sender.getEncapsulation();
      byte[] ciphertext = sender.seal(aad, plain);
      return Base64.getEncoder()
          .encodeToString(
              ByteBuffer.allocate(enc.length + ciphertext.length).put(enc).put(ciphertext).array());
    } catch (InvalidCipherTextException e) {
      throw new IllegalStateException("Sealing checks no ciphertext", e);
    }
  }

  public byte[] open(SigningKey recipient, byte[] aad, String sealed) {
    try {
      HPKE suite = suite();
      byte[] bytes = Base64.getDecoder().decode(sealed);
      byte[] enc = Arrays.copyOf(bytes, suite.getEncSize());
      return suite
          .setupBaseR(enc, recipient.x25519(), info())
          .open(aad, Arrays.copyOfRange(bytes, enc.length, bytes.length));
    } catch (InvalidCipherTextException | RuntimeException e) {
      // Bouncy Castle reports a short or small-order input with several unchecked types.
      throw ErrorCode.BAD_SEAL.because("The content is damaged, or was sealed to another key.", e);
    }
  }

  private byte[] info() {
    return ("rollcall/" + type + "/1").getBytes(UTF_8);
  }

  // An HPKE object keeps digest state, so threads cannot share one.
  private static HPKE suite() {
    return new HPKE(
        HPKE.mode_base, HPKE.kem_X25519_SHA256, HPKE.kdf_HKDF_SHA256, HPKE.aead_CHACHA20_POLY1305);
  }
}
