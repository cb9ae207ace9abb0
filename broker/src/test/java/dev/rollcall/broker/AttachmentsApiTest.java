package dev.rollcall.broker;

import static dev.rollcall.protocol.ChunkCipher.CHUNK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The broker's side of attachments, for which chunks are any bytes of the right length. */
class AttachmentsApiTest {
  static final SigningKey ALICE = SigningKey.generate();
  private static final SigningKey BOB = SigningKey.generate();

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;
  private DatabaseLocation database;

  @Test
  void anUploadGoesOnWhereItStoppedAndItsChunksNeverChange() {
    String id = Hex.random(16);
    Wire alice = broker.connectAs(ALICE);
    assertThat(begin(ALICE, id, CHUNK_BYTES + 1, 0).json().get("missing")).hasToString("[[0,1]]");
    alice.post("/attachments/" + id + "/1", sealed(1)).expect(204);
    assertThat(begin(ALICE, id, CHUNK_BYTES + 1, 0).json().get("missing")).hasToString("[[0]]");

    alice.post("/attachments/" + id + "/1", sealed(1).toUpperCase(Locale.ROOT)).expect(204);
    alice.post("/attachments/" + id + "/0", sealed(1)).expect(ErrorCode.BAD_REQUEST);
    alice.post("/attachments/" + id + "/2", sealed(1)).expect(ErrorCode.BAD_REQUEST);
    alice.post("/attachments/" + id + "/-1", sealed(1)).expect(ErrorCode.BAD_REQUEST);
    broker
        .connectAs(BOB)
        .post("/attachments/" + id + "/0", sealed(CHUNK_BYTES))
        .expect(ErrorCode.WRONG_KEY);
    begin(BOB, id, CHUNK_BYTES + 1, later()).expect(ErrorCode.WRONG_KEY);
    begin(ALICE, id, 2, 0).expect(ErrorCode.BAD_REQUEST);
    begin(ALICE, Hex.random(16), Attachment.MAX_BYTES + 1, 0).expect(ErrorCode.TOO_LARGE);
    broker.connect().get("/attachments/" + id + "/1").expect(ErrorCode.LOGIN_REQUIRED);
    assertThat(chunk(id, 1).body()).isEqualTo(sealed(1));
  }

  @Test
  void aFileLastsAsLongAsItsLatestMailAndAnUploadSixHours() {
    String mailed = upload(ALICE, 1, later());
    String abandoned = upload(ALICE, 1, 0);
    String discarded = upload(ALICE, 1, 0);
    begin(ALICE, mailed, 1, broker.clock.millis() + 1).expect(200);
    broker
        .connectAs(BOB)
        .post("/attachments/discard", "{'attachment_ids':['%s']}", abandoned)
        .expect(204);
    broker
        .connectAs(ALICE)
        .post("/attachments/discard", "{'attachment_ids':['%s','%s']}", mailed, discarded)
        .expect(204);
    chunk(discarded, 0).expect(ErrorCode.UNKNOWN_ATTACHMENT);

    broker.clock.advance(60_000);
    chunk(mailed, 0).expect(200);
    broker.clock.advance(1);
    chunk(mailed, 0).expect(ErrorCode.UNKNOWN_ATTACHMENT);
    chunk(abandoned, 0).expect(200);
    broker.clock.advance(Duration.ofHours(6).toMillis());
    chunk(abandoned, 0).expect(ErrorCode.UNKNOWN_ATTACHMENT);
    assertThat(begin(ALICE, mailed, 1, later()).json().get("missing")).hasToString("[[0]]");
  }

  @Test
  void filesCountWithTheirSendersMailAndNeverKeepMailOut() {
    broker.settings.storageCap(2_000_000);
    String mail =
        "{'to':'%s','payload':'%s'}".formatted(new Address(BOB.pubkey(), "s"), "x".repeat(300_000));
    broker.connectAs(ALICE).post("/send", mail).expect(202);
    begin(ALICE, Hex.random(16), 700_000, later()).expect(ErrorCode.RATE_LIMITED);
    begin(ALICE, Hex.random(16), 600_000, later()).expect(200);
    broker.connectAs(ALICE).post("/send", mail).expect(202);
    begin(BOB, Hex.random(16), 900_000, later()).expect(ErrorCode.STORAGE_FULL);

    broker.clock.advance(60_001);
    begin(BOB, Hex.random(16), 900_000, later()).expect(200);
  }

  @Test
  void aBackupHasThemUntilTheyAreSwept() throws SQLException {
    if (database == null) {
      use(DatabaseLocation.file(folder.resolve("first.db")));
    }
    String id = upload(ALICE, CHUNK_BYTES, later());
    Backups.backup(database, folder.resolve("full.db"));
    broker.clock.advance(60_001);
    broker.running().catchUp();
    Backups.backup(database, folder.resolve("swept.db"));
    try (Connection swept =
        DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("swept.db"))) {
      assertThat(swept.createStatement().executeQuery("SELECT 1 FROM attachment_chunk").next())
          .isFalse();
    }

    broker.clock.advance(-60_001);
    Backups.restore(
        folder.resolve("full.db"), use(DatabaseLocation.file(folder.resolve("second.db"))));
    assertThat(chunk(id, 0).expect(200).body()).isEqualTo(sealed(CHUNK_BYTES));
  }

  DatabaseLocation use(DatabaseLocation location) {
    broker.stop();
    broker.settings.database(location);
    database = location;
    return location;
  }

  long later() {
    return broker.clock.millis() + 60_000;
  }

  String upload(SigningKey key, int size, long expires) {
    String id = Hex.random(16);
    begin(key, id, size, expires).expect(200);
    broker.connectAs(key).post("/attachments/" + id + "/0", sealed(size)).expect(204);
    return id;
  }

  Response chunk(String id, int number) {
    return broker.connectAs(BOB).get("/attachments/" + id + "/" + number);
  }

  static String sealed(int plainBytes) {
    return "\0" + "x".repeat(plainBytes + ChunkCipher.TAG_BYTES - 1);
  }

  private Response begin(SigningKey key, String id, long size, long expires) {
    return broker
        .connectAs(key)
        .post("/attachments", "{'files':[{'id':'%s','size':%d}],'expires':%d}", id, size, expires);
  }
}
