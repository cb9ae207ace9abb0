package dev.rollcall.protocol;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.BadPaddingException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Seals one file by the STREAM construction, as age does: ChaCha20-Poly1305, with each chunk's
 * number and a mark on the last as its nonce. So a chunk opens only in its own place, and a file
 * only at its full length. A key must seal one file, once.
 */
public final class ChunkCipher {
  /** Sealed, it still passes the 1 MiB that nginx allows by default. */
  public static final int CHUNK_BYTES = 512 * 1024;

  public static final int TAG_BYTES = 16;
  public static final int SEALED_CHUNK_BYTES = CHUNK_BYTES + TAG_BYTES;

  private final SecretKeySpec key;
  private final long size;

  /**
   * @param key 64 hex digits
   * @param size of the plain file
   */
  public ChunkCipher(String key, long size) {
    this.key = new SecretKeySpec(HexFormat.of().parseHex(key), "ChaCha20");
    this.size = size;
  }

  /** An empty file has one empty chunk. */
  public static int chunks(long size) {
    return (int) Math.max(1, (size + CHUNK_BYTES - 1) / CHUNK_BYTES);
  }

  public static int plainBytes(long size, int number) {
    return (int) Math.min(CHUNK_BYTES, size - (long) number * CHUNK_BYTES);
  }

  public byte[] seal(int number, byte[] plain) {
    return apply(Cipher.ENCRYPT_MODE, number, plain);
  }

  public byte[] open(int number, byte[] sealed) {
    if (sealed.length != plainBytes(size, number) + TAG_BYTES) {
      throw altered();
    }
    return apply(Cipher.DECRYPT_MODE, number, sealed);
  }

  public static RollcallException altered() {
    return ErrorCode.BAD_SEAL.because(
        "An attachment is not as it was sent: it was cut, reordered or altered. Nothing was written. Ask its sender for it again.");
  }

  private byte[] apply(int mode, int number, byte[] input) {
    byte last = (byte) (number == chunks(size) - 1 ? 1 : 0);
    byte[] nonce = ByteBuffer.allocate(12).putInt(7, number).put(11, last).array();
    try {
      Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
      cipher.init(mode, key, new IvParameterSpec(nonce));
      return cipher.doFinal(input);
    } catch (BadPaddingException e) {
      throw altered();
    } catch (GeneralSecurityException e) {
      throw new AssertionError("Java has had ChaCha20-Poly1305 since 11", e);
    }
  }
}
