package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which of a home's texts are wanted.
 *
 * @param key the other side's, or null for any
 * @param name tests what the other side is called
 * @param session tests which of the home's sessions it is from or for
 */
public record Search(
    @Nullable Pubkey key,
    Predicate<@Nullable String> name,
    Predicate<String> session,
    Predicate<String> text,
    int limit) {
  /** Tests for any key of the identity that is the first argument. */
  static final String IS_ITS_DEVICE =
      " IN (SELECT ?1 UNION SELECT pubkey FROM devices WHERE identity = ?1)";

  /** Reads a whole row only once it matches, since most do not. The query takes the key. */
  <T> List<T> run(Sql sql, String query, String nameColumn, Sql.Row<T> reader) {
    List<T> found = new ArrayList<>();
    sql.scan(
        query,
        row -> {
          if (name.test(row.getString(nameColumn))
              && session.test(row.getString("session"))
              && text.test(row.getString("text"))) {
            found.add(reader.read(row));
          }
          return found.size() < limit;
        },
        key);
    return found;
  }
}
