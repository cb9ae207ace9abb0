package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which project a name stands for in this home, and how far the home has followed it. Once it is
 * sealed, no relay can show another, or a readable one, under that name.
 *
 * @param sealing null if it is readable
 * @param stamp the broker's, while there is nothing more to read
 * @param keyDueAt when a new key must be made before anything more is sealed
 */
public record ProjectPin(
    String name,
    String id,
    RelayUrl relay,
    @Nullable Sealing sealing,
    @Nullable String stamp,
    long keyDueAt) {

  /**
   * @param anchor the start of its log, and a head that needs no further proof
   * @param founder null until the log has been read
   * @param readableUntil when it was sealed, if it was readable before; else 0
   */
  public record Sealing(Line.Anchor anchor, @Nullable Pubkey founder, long readableUntil) {}

  private static final String SELECT =
      "SELECT name, id, relay, anchor, founder, readable_until, stamp, key_due_at FROM project_pins";

  /** For a project that someone trusted has seen, and this home has not. */
  public static ProjectPin at(String name, RelayUrl relay, Line.Anchor anchor) {
    return new ProjectPin(name, anchor.log(), relay, new Sealing(anchor, null, 0), null, 0);
  }

  public static Optional<ProjectPin> of(Sql sql, String name) {
    return sql.first(SELECT + " WHERE name = ?", ProjectPin::read, name);
  }

  public static List<ProjectPin> all(Sql sql) {
    return sql.list(SELECT + " ORDER BY name", ProjectPin::read);
  }

  /**
   * The ids of the projects at one relay that the home has named, made, or had a line for. An admin
   * can invite any key, so being a member is no consent, and nothing may choose another project.
   */
  public static List<String> acceptedAt(Sql sql, RelayUrl relay) {
    return sql.texts(
        """
        SELECT id FROM project_pins WHERE relay = ?1
        UNION SELECT id FROM projects p JOIN agents a ON a.project = p.id WHERE relay = ?1 AND joined
        """,
        relay);
  }

  /** What a signature names as its project. */
  String signedName() {
    return isSealed() ? id : name;
  }

  /** The same for one made at this time, which may be from before the project was sealed. */
  List<String> signedNames(long ts) {
    return sealing != null && ts <= sealing.readableUntil + Limits.CLOCK_SKEW_MS
        ? List.of(id, name)
        : List.of(signedName());
  }

  public boolean isSealed() {
    return sealing != null;
  }

  public Contacts.KnownProject known() {
    return new Contacts.KnownProject(id, name, relay);
  }

  int save(Sql sql) {
    return sql.update(
        "REPLACE INTO project_pins (name, id, relay, anchor, founder, readable_until, stamp, key_due_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        name,
        id,
        relay,
        sealing == null ? null : Json.string(sealing.anchor.toJson()),
        sealing == null ? null : sealing.founder,
        sealing == null ? 0 : sealing.readableUntil,
        stamp,
        keyDueAt);
  }

  static int dropStamp(Sql sql, String name) {
    return sql.update("UPDATE project_pins SET stamp = NULL WHERE name = ?", name);
  }

  static int delete(Sql sql, String name) {
    return sql.update("DELETE FROM project_pins WHERE name = ?", name);
  }

  private static ProjectPin read(ResultSet row) throws SQLException {
    String anchor = row.getString("anchor");
    String founder = row.getString("founder");
    return new ProjectPin(
        row.getString("name"),
        row.getString("id"),
        RelayUrl.parse(row.getString("relay")),
        anchor == null
            ? null
            : new Sealing(
                Line.Anchor.fromJson(Json.parse(anchor)),
                founder == null ? null : Pubkey.parse(founder),
                row.getLong("readable_until")),
        row.getString("stamp"),
        row.getLong("key_due_at"));
  }
}
