package dev.rollcall.protocol;

import static dev.rollcall.protocol.ChunkCipher.CHUNK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HexFormat;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.modes.ChaCha20Poly1305;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.junit.jupiter.api.Test;

class ChunkCipherTest {
  private static final String KEY = "42".repeat(32);

  @Test
  void anotherLibraryOpensAChunkWithTheNonceOfAgesStream() throws InvalidCipherTextException {
    byte[] sealed = new ChunkCipher(KEY, 199L * CHUNK_BYTES + 2).seal(199, new byte[] {7, 8});
    ChaCha20Poly1305 other = new ChaCha20Poly1305();
    byte[] nonce = HexFormat.of().parseHex("00000000000000000000c7" + "01");
    other.init(
        false, new AEADParameters(new KeyParameter(HexFormat.of().parseHex(KEY)), 128, nonce));
    byte[] plain = new byte[2];
    other.doFinal(plain, other.processBytes(sealed, 0, sealed.length, plain, 0));
    assertThat(plain).containsExactly(7, 8);
  }

  @Test
  void aChunkOpensOnlyInItsPlaceInAFileOfItsLength() {
    ChunkCipher three = new ChunkCipher(KEY, 3L * CHUNK_BYTES);
    byte[] middle = three.seal(1, new byte[CHUNK_BYTES]);
    assertThat(three.open(1, middle)).hasSize(CHUNK_BYTES);
    assertThatThrownBy(() -> three.open(0, middle)).hasMessageContaining("reordered");
    assertThatThrownBy(() -> new ChunkCipher(KEY, 2L * CHUNK_BYTES).open(1, middle))
        .hasMessageContaining("cut");
  }

  @Test
  void listingsAndLogsShowNoKey() {
    Attachment file = new Attachment(Envelope.newId(), "a.png", 3, KEY, KEY);
    assertThat(Json.string(file)).isEqualTo("{\"name\":\"a.png\",\"size\":3}");
    assertThat(file.toString()).doesNotContain(KEY);
  }
}
