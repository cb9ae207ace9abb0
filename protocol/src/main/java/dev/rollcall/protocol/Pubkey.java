package dev.rollcall.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.HexFormat;
import org.bouncycastle.crypto.params.Ed25519PublicKeyParameters;
import org.bouncycastle.math.ec.rfc7748.X25519;
import org.bouncycastle.math.ec.rfc7748.X25519Field;
import org.bouncycastle.math.ec.rfc8032.Ed25519;
import org.jspecify.annotations.Nullable;

/** An Ed25519 public key, written as 64 lowercase hex digits. */
public final class Pubkey {
  static final int HEX_DIGITS = 64;

  private final String hex;

  // Decoding costs a square root, and a broker, which only compares keys, never needs it.
  private volatile @Nullable Ed25519PublicKeyParameters point;

  private Pubkey(String hex) {
    this.hex = hex;
  }

  /** Checks the spelling only; {@link #requireUsable} checks the curve. */
  @JsonCreator
  public static Pubkey parse(String hex) {
    if (!isKey(hex)) {
      throw ErrorCode.BAD_KEY.because(
          "A key is 64 lowercase hex digits, as `rollcall whoami` prints it.");
    }
    return new Pubkey(hex);
  }

  public static boolean isKey(String text) {
    return Hex.isLowercase(text, HEX_DIGITS);
  }

  /** Refuses digits that are no curve point, or one of small order, under which anyone can sign. */
  public Pubkey requireUsable() {
    point();
    return this;
  }

  /** The first digits: enough to tell keys apart in a list, too few to trust one. */
  public String abbreviated() {
    return hex.substring(0, 8);
  }

  boolean signed(byte[] message, byte[] signature) {
    return point()
        .verify(Ed25519.Algorithm.Ed25519, null, message, 0, message.length, signature, 0);
  }

  /** The same point on the Montgomery curve, u = (1 + y) / (1 - y), as RFC 7748 maps it. */
  byte[] x25519() {
    int[] y = X25519Field.create();
    int[] one = X25519Field.create();
    int[] sum = X25519Field.create();
    int[] difference = X25519Field.create();
    X25519Field.decode255(point().getEncoded(), y);
    X25519Field.one(one);
    X25519Field.apm(one, y, sum, difference);
    X25519Field.invVar(difference, difference);
    X25519Field.mul(sum, difference, sum);
    X25519Field.normalize(sum);
    byte[] u = new byte[X25519.POINT_SIZE];
    X25519Field.encode(sum, u, 0);
    return u;
  }

  private Ed25519PublicKeyParameters point() {
    Ed25519PublicKeyParameters decoded = point;
    if (decoded == null) {
      try {
        decoded = new Ed25519PublicKeyParameters(HexFormat.of().parseHex(hex));
      } catch (IllegalArgumentException e) {
        throw ErrorCode.BAD_KEY.because(hex + " is not a usable Ed25519 key. Copy it again.", e);
      }
      point = decoded;
    }
    return decoded;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Pubkey key && hex.equals(key.hex);
  }

  @Override
  public int hashCode() {
    return hex.hashCode();
  }

  @JsonValue
  @Override
  public String toString() {
    return hex;
  }
}
