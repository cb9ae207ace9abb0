package dev.rollcall.broker.internal.projects.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Hex;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Supplier;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Encrypts members' tokens with AES-GCM, under a key that is not in the database. Thread-safe. */
public final class TokenVault {
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  private final Supplier<byte[]> source;
  private byte @Nullable [] key;

  /** The key is first asked for when there is a token to keep or to read. */
  public TokenVault(Supplier<byte[]> source) {
    this.source = source;
  }

  /** With a key that ends with this process. */
  public static TokenVault temporary() {
    return new TokenVault(() -> HexFormat.of().parseHex(Hex.random(32)));
  }

  /** Tells which of several brokers can read a token. */
  String keyName() {
    return Hex.sha256(HexFormat.of().formatHex(key())).substring(0, 16);
  }

  /**
   * @param owner binds the result to its row
   */
  byte[] seal(String token, String owner) {
    byte[] nonce = HexFormat.of().parseHex(Hex.random(NONCE_BYTES));
    try {
      byte[] sealed = cipher(Cipher.ENCRYPT_MODE, nonce, owner).doFinal(token.getBytes(UTF_8));
      return ByteBuffer.allocate(NONCE_BYTES + sealed.length).put(nonce).put(sealed).array();
    } catch (GeneralSecurityException e) {
      throw new AssertionError("Every JVM has AES-GCM", e);
    }
  }

  /** Empty if another key sealed it. */
  Optional<String> open(byte[] sealed, String owner) {
    try {
      Cipher cipher = cipher(Cipher.DECRYPT_MODE, sealed, owner);
      return Optional.of(
          new String(cipher.doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES), UTF_8));
    } catch (AEADBadTagException e) {
      return Optional.empty();
    } catch (GeneralSecurityException e) {
      throw new AssertionError("Every JVM has AES-GCM", e);
    }
  }

  private Cipher cipher(int mode, byte[] nonceFirst, String owner) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        new SecretKeySpec(key(), "AES"),
        new GCMParameterSpec(TAG_BITS, nonceFirst, 0, NONCE_BYTES));
    cipher.updateAAD(owner.getBytes(UTF_8));
    return cipher;
  }

  private synchronized byte[] key() {
    if (key == null) {
      key = source.get();
    }
    return key;
  }
}
