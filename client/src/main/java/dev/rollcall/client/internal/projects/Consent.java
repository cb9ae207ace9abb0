package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.RelayUrl;
import java.util.List;

/**
 * An admin can invite any key, so being a member is no consent. A home has accepted the projects
 * that it named, made, or had a line for, and nothing may choose another for it.
 */
public final class Consent {
  private Consent() {}

  /** The ids of those at one relay. Others' ids are none of its business. */
  public static List<String> acceptedAt(Store store, RelayUrl relay) {
    return store.read(
        sql ->
            sql.list(
                """
                SELECT id FROM project_pins WHERE relay = ?1
                UNION SELECT id FROM projects p JOIN agents a ON a.project = p.id WHERE relay = ?1 AND joined
                """,
                row -> row.getString("id"),
                relay));
  }
}
