package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A project's broadcasts. Each is one row, however many read it: see {@link BroadcastReaders}. */
public record Broadcasts(Tx tx) {
  /** The target of those that are for no one capability. */
  public static final String EVERYONE = "*";

  private static final int PAGE = 100;
  private static final int PAGE_BYTES = 1 << 19;
  private static final int FORGOTTEN_AT_ONCE = 64;

  /** A project's that nobody is shown any more, since their member or their device has gone. */
  private static final String FALLEN =
      """
      project = ? AND (signer IN (SELECT pubkey FROM device WHERE revoked) OR EXISTS (
        SELECT 1 FROM member m WHERE m.project = broadcast.project AND m.pubkey = broadcast.member
          AND removed IS NOT NULL AND suspended_at = 0))""";

  /**
   * All but its texts.
   *
   * @param author as {@link Actor#mailbox}
   */
  record Row(
      String project,
      String id,
      long seq,
      String author,
      Pubkey member,
      Pubkey signer,
      String target,
      boolean pinned,
      long bytes) {}

  /** Posting an id again changes nothing. */
  public SignedBroadcast.Stored post(Actor author, SignedBroadcast broadcast, List<String> uploads)
      throws SQLException {
    StoredProject project = author.project();
    requireSigned(author, broadcast);
    for (Row earlier : where("project = ? AND id = ?", project.id(), broadcast.id())) {
      if (!earlier.author.equals(author.mailbox())) {
        throw ErrorCode.NAME_TAKEN.because(
            "Another broadcast already has that id. Give each its own.");
      }
      return whole(earlier);
    }
    if (Math.abs(broadcast.ts() - tx.now()) > Limits.CLOCK_SKEW_MS) {
      throw ErrorCode.CLOCK_SKEW.because(
          "The broadcast's time is far from the broker's. Set this machine's clock.");
    }
    byte[] body = Json.string(broadcast).getBytes(UTF_8);
    requireRoom(project, broadcast.pin(), body.length);
    tx.quota().take(project.id(), body.length);
    tx.attachments().bind(uploads, broadcast.pubkey(), project.id(), filesOf(broadcast.id()));
    String target =
        broadcast.cap() == null ? EVERYONE : ProjectNames.capabilityTarget(broadcast.cap());
    long seq = tx.log(project.id()).ofActor("broadcast", author, broadcast.id());
    tx.sql.send(
        """
        INSERT INTO broadcast (project, id, seq, author, member, signer, target, urgent, pinned, due, bytes, body)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        project.id(),
        broadcast.id(),
        seq,
        author.mailbox(),
        author.identity(),
        broadcast.pubkey(),
        target,
        broadcast.urgent(),
        broadcast.pin(),
        tx.now() + ProjectLimits.BROADCAST_KEPT_MS,
        body.length,
        body);
    tx.notices()
        .wake(
            Topics.audienceOf(project.id(), target),
            new Woken(broadcast.urgent() ? Wake.MAIL : Wake.TIMEOUT, seq),
            author.mailbox());
    return new SignedBroadcast.Stored(seq, broadcast.pin(), broadcast);
  }

  /** It then goes when its 30 days are over, which may be at once. */
  public SignedBroadcast.Stored unpin(Actor actor, String typed) throws SQLException {
    Row row = find(actor.project().id(), typed);
    actor.requireAuthorOrAdmin(row.author, row.member, "unpin another's broadcast");
    if (row.pinned) {
      tx.sql.send(
          "UPDATE broadcast SET pinned = FALSE WHERE project = ? AND id = ?", row.project, row.id);
      tx.log(row.project).ofActor("broadcast_unpinned", actor, row.id);
    }
    return new SignedBroadcast.Stored(row.seq, false, body(row.project, row.id));
  }

  public SignedBroadcast.Progress progress(String project, String typed) throws SQLException {
    Row row = find(project, typed);
    return new SignedBroadcast.Progress(whole(row), tx.broadcastReaders().yetToRead(row));
  }

  /** The pins, or else the others, from before an event. */
  public SignedBroadcast.Page page(String project, boolean pinned, long before)
      throws SQLException {
    List<SignedBroadcast.Stored> page = new ArrayList<>();
    long bytes = 0;
    for (Row row :
        where(
            "project = ? AND pinned = ? AND seq < ? ORDER BY seq DESC LIMIT ?",
            project,
            pinned,
            before,
            PAGE + 1)) {
      if (page.size() == PAGE || bytes >= PAGE_BYTES) {
        return new SignedBroadcast.Page(page, true);
      }
      page.add(whole(row));
      bytes += row.bytes;
    }
    return new SignedBroadcast.Page(page, false);
  }

  SignedBroadcast.Stored withId(String project, String id) throws SQLException {
    return whole(find(project, id));
  }

  SignedBroadcast body(String project, String id) throws SQLException {
    return tx.sql
        .first(
            "SELECT body FROM broadcast WHERE project = ? AND id = ?",
            row -> Json.parse(row.getBytes("body"), SignedBroadcast.class),
            project,
            id)
        .orElseThrow();
  }

  void replaceBody(Row row, SignedBroadcast broadcast) throws SQLException {
    byte[] body = Json.string(broadcast).getBytes(UTF_8);
    tx.quota().count(row.project, body.length - row.bytes);
    tx.sql.send(
        "UPDATE broadcast SET body = ?, bytes = ? WHERE project = ? AND id = ?",
        body,
        body.length,
        row.project,
        row.id);
  }

  /** Forgets some whose time is up, and returns whether that was all of them. */
  boolean forgetOverdue(String project) throws SQLException {
    List<Row> overdue =
        where(
            "project = ? AND NOT pinned AND due <= ? ORDER BY due LIMIT ?",
            project,
            tx.now(),
            FORGOTTEN_AT_ONCE);
    for (Row row : overdue) {
      forget(row);
    }
    return overdue.size() < FORGOTTEN_AT_ONCE;
  }

  List<Row> where(String condition, Object... arguments) throws SQLException {
    return tx.sql.list(
        "SELECT project, id, seq, author, member, signer, target, pinned, bytes FROM broadcast WHERE "
            + condition,
        row ->
            new Row(
                row.getString("project"),
                row.getString("id"),
                row.getLong("seq"),
                row.getString("author"),
                Pubkey.parse(row.getString("member")),
                Pubkey.parse(row.getString("signer")),
                row.getString("target"),
                row.getBoolean("pinned"),
                row.getLong("bytes")),
        arguments);
  }

  private Row find(String project, String typed) throws SQLException {
    String prefix = Naming.fold(typed);
    List<Row> found =
        prefix.isEmpty() || !Hex.isLowercase(prefix, prefix.length())
            ? List.of()
            : where("project = ? AND id >= ? AND id < ? LIMIT 2", project, prefix, prefix + "g");
    if (found.size() != 1) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          found.isEmpty()
              ? "No broadcast has that id. `rollcall board` lists them."
              : "Several broadcasts' ids start so. Give more of it.");
    }
    return found.get(0);
  }

  private SignedBroadcast.Stored whole(Row row) throws SQLException {
    return new SignedBroadcast.Stored(row.seq, row.pinned, body(row.project, row.id));
  }

  private void requireSigned(Actor author, SignedBroadcast broadcast) throws SQLException {
    StoredProject project = author.project();
    Stream.of(broadcast.text(), broadcast.attachments(), broadcast.sig())
        .forEach(project::requireStorable);
    // A sealed signature is for members alone to check.
    if (!project.isSealed()) {
      broadcast.verify();
    }
    author.requireNamedBy(tx, broadcast.project(), broadcast.from(), broadcast.pubkey());
  }

  private void requireRoom(StoredProject project, boolean pin, long bytes) throws SQLException {
    if (pin) {
      // Nobody else would unpin them.
      tx.sql.send("UPDATE broadcast SET pinned = FALSE WHERE pinned AND " + FALLEN, project.id());
      Projects.requireRoom(
          tx.sql.number(
              "SELECT count(*) FROM broadcast WHERE project = ? AND pinned = ?",
              project.id(),
              true),
          ProjectLimits.PINS,
          "pins in " + project.name(),
          "Take one down with `rollcall unpin`.");
    }
    long over =
        bytes
            + tx.sql.number("SELECT sum(bytes) FROM broadcast WHERE project = ?", project.id())
            - ProjectLimits.BROADCAST_BYTES;
    while (over > 0) {
      Row oldest =
          where(FALLEN + " ORDER BY seq LIMIT 1", project.id()).stream()
              .findFirst()
              .orElseThrow(() -> full(project));
      forget(oldest);
      over -= oldest.bytes;
    }
  }

  private static RollcallException full(StoredProject project) {
    return ErrorCode.STORAGE_FULL.because(
        "This would take the broadcasts of "
            + project.name()
            + " past 32 MiB. Each goes after 30 days, or gives way once its author is removed. Attach long texts as files.");
  }

  private void forget(Row row) throws SQLException {
    tx.sql.send("DELETE FROM broadcast WHERE project = ? AND id = ?", row.project, row.id);
    tx.sql.send("DELETE FROM broadcast_read WHERE project = ? AND seq = ?", row.project, row.seq);
    tx.attachments().release(row.project, filesOf(row.id));
    tx.quota().count(row.project, -row.bytes);
  }

  private static String filesOf(String id) {
    return "broadcast/" + id;
  }
}
