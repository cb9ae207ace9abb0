package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * What an entry is to say, before it has a place and a signature. Each kind of log makes its own.
 *
 * @param newKey whether it begins a generation of the group's key
 * @param invite the invite that it uses up
 */
public record Change(ObjectNode fields, boolean newKey, @Nullable SigningKey invite) {
  public static Change of(String op) {
    return new Change(Json.object().put("op", op), false, null);
  }

  /** Does nothing but replace the key. */
  public static Change rotation() {
    return of("rotate").withNewKey();
  }

  /** Sets a field to a number, or to anything else's text. */
  public Change with(String field, Object value) {
    ObjectNode more = fields.deepCopy();
    return new Change(
        value instanceof Long number ? more.put(field, number) : more.put(field, value.toString()),
        newKey,
        invite);
  }

  public Change withKeys(String field, Collection<Pubkey> keys) {
    ObjectNode more = fields.deepCopy();
    keys.stream().map(Pubkey::toString).forEach(more.putArray(field)::add);
    return new Change(more, newKey, invite);
  }

  public Change withNewKey() {
    return new Change(fields, true, invite);
  }

  public Change using(@Nullable SigningKey invite) {
    return new Change(fields, newKey, invite);
  }
}
