package dev.rollcall.protocol.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Text;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.modes.ChaCha20Poly1305;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.HKDFParameters;
import org.bouncycastle.crypto.params.KeyParameter;

/**
 * One generation of the secret that a group shares.
 *
 * @param pubkey its public half, which names it in a log
 * @param secret in hex
 */
public record GroupKey(Pubkey pubkey, String secret) {
  private static final String PREFIX = "rcs1.";
  private static final int HEADER_CHARS = PREFIX.length() + 64 + 1;
  private static final byte[] INFO = "rollcall/text/1".getBytes(UTF_8);
  private static final int SECRET_BYTES = 32;
  private static final int SALT_BYTES = 16;
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;

  public static GroupKey generate() {
    return of(Hex.random(SECRET_BYTES));
  }

  static GroupKey of(String secret) {
    return new GroupKey(SigningKey.fromSeed(HexFormat.of().parseHex(secret)).pubkey(), secret);
  }

  static boolean isSecret(String text) {
    return Hex.isLowercase(text, 2 * SECRET_BYTES);
  }

  /** The key that a sealed text names; empty for any other text. */
  public static Optional<Pubkey> namedIn(String text) {
    if (text.startsWith(PREFIX) && text.startsWith(".", HEADER_CHARS - 1)) {
      String key = text.substring(PREFIX.length(), HEADER_CHARS - 1);
      return Pubkey.isKey(key) ? Optional.of(Pubkey.parse(key)) : Optional.empty();
    }
    return Optional.empty();
  }

  /** How long a text of so many bytes is once it is sealed. */
  public static int sealedLength(int bytes) {
    return HEADER_CHARS + (SALT_BYTES + bytes + TAG_BYTES + 2) / 3 * 4;
  }

  /** Whether this is the sealed form of a text of so many bytes at most. */
  public static boolean isSealedWithin(String text, int bytes) {
    return namedIn(text).isPresent()
        && text.length() <= sealedLength(bytes)
        && text.chars().allMatch(c -> c > ' ' && c < 128);
  }

  /** Opens what outsiders sealed to {@link #pubkey}. It never signs. */
  public SigningKey signingKey() {
    return SigningKey.fromSeed(HexFormat.of().parseHex(secret));
  }

  /**
   * @param context where the text belongs, so that it opens nowhere else
   */
  public String seal(String log, String context, String text) {
    return seal(log, context, text, HexFormat.of().parseHex(Hex.random(SALT_BYTES)));
  }

  /**
   * Seals the same text in the same place alike, so that a broker can tell a repetition and no
   * more. The salt depends on all three, so no key is used for two texts.
   */
  public String sealAlike(String log, String context, String text) {
    byte[] info = Text.utf8(String.join("\n", "rollcall/salt/1", log, context, text));
    return seal(log, context, text, derive(new byte[0], info, SALT_BYTES));
  }

  private String seal(String log, String context, String text, byte[] salt) {
    byte[] plain = Text.utf8(text);
    byte[] sealed = Arrays.copyOf(salt, SALT_BYTES + plain.length + TAG_BYTES);
    ChaCha20Poly1305 cipher = cipher(true, salt, log, context);
    try {
      int written = cipher.processBytes(plain, 0, plain.length, sealed, SALT_BYTES);
      cipher.doFinal(sealed, SALT_BYTES + written);
    } catch (InvalidCipherTextException e) {
      throw new IllegalStateException("Sealing checks no ciphertext", e);
    }
    return PREFIX + pubkey + "." + Base64.getEncoder().encodeToString(sealed);
  }

  public String open(String log, String context, String text) {
    try {
      byte[] sealed = Base64.getDecoder().decode(text.substring(HEADER_CHARS));
      byte[] plain = new byte[sealed.length - SALT_BYTES - TAG_BYTES];
      ChaCha20Poly1305 cipher = cipher(false, Arrays.copyOf(sealed, SALT_BYTES), log, context);
      cipher.doFinal(
          plain, cipher.processBytes(sealed, SALT_BYTES, sealed.length - SALT_BYTES, plain, 0));
      return new String(plain, UTF_8);
    } catch (InvalidCipherTextException | RuntimeException e) {
      throw ErrorCode.BAD_SEAL.because("The text is damaged, or was sealed for another place.", e);
    }
  }

  /** Leaves the secret out, so that logging a key leaks nothing. */
  @Override
  public String toString() {
    return "group key " + pubkey.abbreviated();
  }

  private byte[] derive(byte[] salt, byte[] info, int bytes) {
    HKDFBytesGenerator hkdf = new HKDFBytesGenerator(new SHA256Digest());
    hkdf.init(new HKDFParameters(HexFormat.of().parseHex(secret), salt, info));
    byte[] derived = new byte[bytes];
    hkdf.generateBytes(derived, 0, bytes);
    return derived;
  }

  // Each text has a key of its own, so that processes which share a secret need share no counter.
  private ChaCha20Poly1305 cipher(boolean sealing, byte[] salt, String log, String context) {
    byte[] key = derive(salt, INFO, SECRET_BYTES);
    byte[] aad = (log + "\n" + context).getBytes(UTF_8);
    ChaCha20Poly1305 cipher = new ChaCha20Poly1305();
    cipher.init(
        sealing,
        new AEADParameters(new KeyParameter(key), 8 * TAG_BYTES, new byte[NONCE_BYTES], aad));
    return cipher;
  }
}
