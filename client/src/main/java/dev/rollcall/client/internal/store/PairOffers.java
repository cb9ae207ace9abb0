package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.home.Names;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** This home's own requests to pair. An acceptance counts only if it uses one up. */
public final class PairOffers {
  private static final String TO_KEY =
      "FROM pair_offers JOIN outbox USING (id) WHERE recipient = ? AND outcome IS NOT 'rejected'";

  private PairOffers() {}

  public static void add(Sql sql, String id, @Nullable String alias) {
    sql.update("INSERT INTO pair_offers (id, alias) VALUES (?, ?)", id, alias);
  }

  public static boolean anyOpen(Sql sql) {
    return sql.number("SELECT 1 FROM pair_offers JOIN outbox USING (id) WHERE outcome IS NULL")
        == 1;
  }

  /** Oldest first. */
  public static List<Outbox.Entry> all(Sql sql) {
    return sql.texts("SELECT id FROM pair_offers JOIN outbox USING (id) ORDER BY seq").stream()
        .flatMap(id -> Outbox.find(sql, id).stream())
        .toList();
  }

  public static boolean madeTo(Sql sql, Pubkey key) {
    return sql.number("SELECT 1 " + TO_KEY, Address.homeOf(key)) == 1;
  }

  /** What to call the key, if its acceptance answers an open request to it. */
  public static Optional<String> answeredBy(Sql sql, Pubkey key, Content.PairAccept acceptance) {
    return sql.text(
        "SELECT coalesce(alias, ?) " + TO_KEY + " AND id = ?",
        Names.sanitize(acceptance.name()),
        Address.homeOf(key),
        acceptance.inReplyTo());
  }

  /** Ends the requests to a device, once it or another of its identity has accepted. */
  public static void useUp(Sql sql, Pubkey key) {
    sql.texts("SELECT id " + TO_KEY, Address.homeOf(key))
        .forEach(id -> Outbox.settle(sql, id, Status.READ, null));
    sql.update(
        "DELETE FROM pair_offers WHERE id IN (SELECT id " + TO_KEY + ")", Address.homeOf(key));
  }
}
