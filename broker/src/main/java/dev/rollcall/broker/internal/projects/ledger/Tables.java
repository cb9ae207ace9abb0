package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Pubkey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The projects' tables. What people wrote is kept as bytes, since PostgreSQL's text has no NUL. */
public final class Tables {
  public static final String LAYER = "projects";

  /** A script for each version, oldest first. A released one never changes. */
  public static final List<String> VERSIONS =
      List.of(
          """
      CREATE TABLE project (
        id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, creator TEXT NOT NULL,
        repo TEXT, repo_id BIGINT NOT NULL, min_access TEXT NOT NULL,
        seq BIGINT NOT NULL, bytes BIGINT NOT NULL);
      CREATE INDEX project_repo ON project (repo);

      CREATE TABLE member (
        project TEXT NOT NULL, pubkey TEXT NOT NULL, name TEXT NOT NULL, folded TEXT,
        role TEXT NOT NULL, invited BOOLEAN NOT NULL, removed TEXT, barred BOOLEAN NOT NULL,
        account BIGINT, check_at BIGINT, doubted_at BIGINT, token_key TEXT, token BLOB,
        PRIMARY KEY (project, pubkey));
      CREATE UNIQUE INDEX member_name ON member (project, folded);
      CREATE INDEX member_key ON member (pubkey);
      CREATE INDEX member_check ON member (check_at) WHERE check_at IS NOT NULL;

      CREATE TABLE agent (
        mailbox TEXT PRIMARY KEY, project TEXT NOT NULL, name TEXT NOT NULL, owner TEXT NOT NULL,
        handle TEXT NOT NULL UNIQUE, standing TEXT NOT NULL, session TEXT NOT NULL,
        managed BOOLEAN NOT NULL, joined_at BIGINT NOT NULL, seen_at BIGINT NOT NULL,
        idle BOOLEAN NOT NULL, waiting_until BIGINT NOT NULL, turns BIGINT NOT NULL,
        turn_at BIGINT NOT NULL, idle_at BIGINT NOT NULL, worked_at BIGINT NOT NULL,
        told_seq BIGINT NOT NULL, caps TEXT NOT NULL, card BLOB NOT NULL);
      CREATE UNIQUE INDEX agent_name ON agent (project, name);
      CREATE INDEX agent_lease ON agent (seen_at) WHERE standing = 'online';

      CREATE TABLE old_handle (
        handle TEXT PRIMARY KEY, project TEXT NOT NULL, agent TEXT NOT NULL,
        standing TEXT NOT NULL, seq BIGINT NOT NULL);
      CREATE INDEX old_handle_agent ON old_handle (agent, seq);

      CREATE TABLE request (
        project TEXT NOT NULL, id TEXT NOT NULL, seq BIGINT NOT NULL, opened_seq BIGINT NOT NULL,
        state TEXT NOT NULL, due BIGINT NOT NULL, target TEXT NOT NULL,
        author TEXT NOT NULL, author_name TEXT NOT NULL, holder TEXT, holder_name TEXT,
        ts BIGINT NOT NULL, expires BIGINT NOT NULL, pubkey TEXT NOT NULL, sig TEXT NOT NULL,
        bytes BIGINT NOT NULL, body BLOB NOT NULL, result BLOB,
        PRIMARY KEY (project, id));
      CREATE INDEX request_order ON request (project, seq);
      CREATE INDEX request_state ON request (project, state, seq);
      CREATE INDEX request_open ON request (project, target, opened_seq) WHERE state = 'open';
      CREATE INDEX request_held ON request (holder) WHERE state = 'claimed';
      CREATE INDEX request_due ON request (due);

      CREATE TABLE notice (
        agent TEXT NOT NULL, seq BIGINT NOT NULL, project TEXT NOT NULL, id TEXT NOT NULL,
        reason TEXT NOT NULL, request TEXT, body BLOB NOT NULL,
        PRIMARY KEY (agent, seq));
      CREATE INDEX notice_request ON notice (project, request);

      CREATE TABLE event (
        project TEXT NOT NULL, seq BIGINT NOT NULL, type TEXT NOT NULL, ts BIGINT NOT NULL,
        agent TEXT, member TEXT, request TEXT, detail TEXT,
        PRIMARY KEY (project, seq))
      """,
          """
      ALTER TABLE project ADD COLUMN account TEXT NOT NULL DEFAULT '';
      ALTER TABLE project ADD COLUMN former_repo TEXT;
      ALTER TABLE project ADD COLUMN repo_proved BOOLEAN NOT NULL DEFAULT FALSE;
      ALTER TABLE project ADD COLUMN restored BOOLEAN NOT NULL DEFAULT FALSE;
      ALTER TABLE project ADD COLUMN events BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE project ADD COLUMN founder TEXT;
      ALTER TABLE project ADD COLUMN sealing_key TEXT;
      ALTER TABLE project ADD COLUMN stamp TEXT NOT NULL DEFAULT '0';
      ALTER TABLE project ADD COLUMN reservations_version BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE project ADD COLUMN reservations_taken BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE project ADD COLUMN reservations_checksum BIGINT NOT NULL DEFAULT 0;
      UPDATE project SET account = creator, events = seq,
        repo_proved = id IN (SELECT m.project FROM member m WHERE m.role = 'admin' AND m.account IS NOT NULL);
      CREATE INDEX project_account ON project (account);
      CREATE INDEX project_former_repo ON project (former_repo);
      CREATE INDEX project_repo_id ON project (repo_id);

      ALTER TABLE member ADD COLUMN denials BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE member ADD COLUMN outages BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE member ADD COLUMN suspended_at BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE member ADD COLUMN serves TEXT;
      UPDATE member SET removed = 'An admin removed you. An admin can invite you again.'
        WHERE removed LIKE '% % removed you. An admin can invite you again.'
        OR removed LIKE '% % revoked this bot. An admin can invite you again.';

      ALTER TABLE agent ADD COLUMN device TEXT;
      ALTER TABLE agent ADD COLUMN access_token TEXT;
      ALTER TABLE agent ADD COLUMN shared_token TEXT DEFAULT '';
      ALTER TABLE agent ADD COLUMN silent BOOLEAN NOT NULL DEFAULT FALSE;
      ALTER TABLE agent ADD COLUMN declared_until BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE agent ADD COLUMN prompt BLOB;
      CREATE INDEX agent_access_token ON agent (access_token) WHERE access_token IS NOT NULL;
      CREATE INDEX agent_silent ON agent (mailbox) WHERE silent;
      CREATE INDEX agent_project_lease ON agent (project, seen_at) WHERE standing = 'online';
      CREATE TABLE released_name (
        project TEXT NOT NULL, bucket TEXT NOT NULL, times BIGINT NOT NULL,
        PRIMARY KEY (project, bucket));

      ALTER TABLE request ADD COLUMN member TEXT;
      ALTER TABLE request ADD COLUMN predecessors TEXT NOT NULL DEFAULT '';
      ALTER TABLE request ADD COLUMN priority BIGINT NOT NULL DEFAULT 1;
      ALTER TABLE request ADD COLUMN open_until BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE request ADD COLUMN woken TEXT NOT NULL DEFAULT '';
      ALTER TABLE request ADD COLUMN woke_seq BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE request ADD COLUMN woke_at BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE request ADD COLUMN claim_call TEXT;
      ALTER TABLE request ADD COLUMN attempt BIGINT NOT NULL DEFAULT 1;
      ALTER TABLE request ADD COLUMN reassigned_by TEXT;
      ALTER TABLE request ADD COLUMN reassigned_sig TEXT;
      ALTER TABLE request ADD COLUMN first_target TEXT;
      ALTER TABLE request ADD COLUMN first_expires BIGINT;
      ALTER TABLE request ADD COLUMN result_by TEXT;
      ALTER TABLE request ADD COLUMN result_sig TEXT;
      ALTER TABLE request ADD COLUMN reason BLOB;
      ALTER TABLE request ADD COLUMN attachments BLOB;
      ALTER TABLE request ADD COLUMN result_attachments BLOB;
      UPDATE request SET member = pubkey, open_until = expires;
      UPDATE request SET due = 0 WHERE state IN ('open', 'claimed') AND EXISTS
        (SELECT 1 FROM member m WHERE m.project = request.project AND m.pubkey = request.pubkey AND removed IS NOT NULL);
      DROP INDEX request_held;
      CREATE INDEX request_held ON request (holder, claim_call) WHERE state = 'claimed';
      CREATE INDEX request_next ON request (project, target, priority, seq) WHERE state = 'open';
      CREATE INDEX request_finished ON request (project, due, seq) WHERE state NOT IN ('blocked', 'open', 'claimed');
      CREATE INDEX request_project_due ON request (project, due);
      CREATE TABLE dependency (
        project TEXT NOT NULL, dependant TEXT NOT NULL, predecessor TEXT NOT NULL,
        PRIMARY KEY (project, dependant, predecessor));
      CREATE INDEX dependency_predecessor ON dependency (project, predecessor, dependant);
      CREATE TABLE releaser (
        project TEXT NOT NULL, request TEXT NOT NULL, agent TEXT NOT NULL,
        PRIMARY KEY (project, request, agent));

      CREATE TABLE fact (
        agent TEXT NOT NULL, seq BIGINT NOT NULL, project TEXT NOT NULL, id TEXT NOT NULL,
        type TEXT NOT NULL, reason TEXT NOT NULL, actor TEXT, request TEXT, detail BLOB,
        PRIMARY KEY (agent, seq));
      INSERT INTO fact (agent, seq, project, id, type, reason, actor, request, detail)
        SELECT n.agent, n.seq, n.project, n.id, coalesce(e.type, 'request_' || r.state, 'swarm_nudge'),
          n.reason, coalesce(e.agent, r.holder_name), n.request, CASE WHEN n.request IS NULL THEN n.body END
        FROM notice n LEFT JOIN event e ON e.project = n.project AND e.seq = n.seq
          LEFT JOIN request r ON r.project = n.project AND r.id = n.request;
      DROP TABLE notice;
      ALTER TABLE fact RENAME TO notice;
      CREATE INDEX notice_request ON notice (project, request);

      CREATE TABLE reservation (
        project TEXT NOT NULL, id TEXT NOT NULL, version BIGINT NOT NULL,
        agent TEXT NOT NULL, agent_name TEXT NOT NULL, member TEXT NOT NULL,
        by_edit BOOLEAN NOT NULL, claim TEXT, due BIGINT NOT NULL, body BLOB,
        PRIMARY KEY (project, id));
      CREATE INDEX reservation_version ON reservation (project, version);
      CREATE INDEX reservation_agent ON reservation (agent, version);
      CREATE INDEX reservation_claim ON reservation (project, claim) WHERE claim IS NOT NULL;
      CREATE INDEX reservation_due ON reservation (due);
      CREATE INDEX reservation_project_due ON reservation (project, due);

      CREATE TABLE broadcast (
        project TEXT NOT NULL, id TEXT NOT NULL, seq BIGINT NOT NULL,
        author TEXT NOT NULL, member TEXT NOT NULL, signer TEXT NOT NULL, target TEXT NOT NULL,
        urgent BOOLEAN NOT NULL, pinned BOOLEAN NOT NULL, due BIGINT NOT NULL,
        bytes BIGINT NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (project, id));
      CREATE INDEX broadcast_order ON broadcast (project, seq, bytes);
      CREATE INDEX broadcast_pinned ON broadcast (project, pinned, seq);
      CREATE INDEX broadcast_due ON broadcast (due) WHERE NOT pinned;
      CREATE INDEX broadcast_project_due ON broadcast (project, due) WHERE NOT pinned;
      CREATE TABLE broadcast_reader (
        agent TEXT PRIMARY KEY, project TEXT NOT NULL, joined_seq BIGINT NOT NULL, read_seq BIGINT NOT NULL);
      CREATE INDEX broadcast_reader_project ON broadcast_reader (project);
      INSERT INTO broadcast_reader (agent, project, joined_seq, read_seq) SELECT mailbox, project, 0, 0 FROM agent;
      CREATE TABLE broadcast_read (
        agent TEXT NOT NULL, seq BIGINT NOT NULL, project TEXT NOT NULL,
        PRIMARY KEY (agent, seq));
      CREATE INDEX broadcast_read_project ON broadcast_read (project, seq)
      """);

  /** Those with a column {@code project}, whose rows go when the project does. */
  static final List<String> OF_A_PROJECT =
      List.of(
          "member",
          "agent",
          "old_handle",
          "released_name",
          "request",
          "dependency",
          "releaser",
          "reservation",
          "broadcast",
          "broadcast_reader",
          "broadcast_read",
          "notice",
          "event");

  private Tables() {}

  static byte @Nullable [] bytes(@Nullable String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  static @Nullable String textIn(ResultSet row, String column) throws SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  static @Nullable Pubkey keyIn(ResultSet row, String column) throws SQLException {
    String key = row.getString(column);
    return key == null ? null : Pubkey.parse(key);
  }

  /** An enum's constant as it is stored. */
  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  static <E extends Enum<E>> E constant(Class<E> type, String word) {
    return Enum.valueOf(type, word.toUpperCase(Locale.ROOT));
  }
}
