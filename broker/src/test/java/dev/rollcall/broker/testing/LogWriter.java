package dev.rollcall.broker.testing;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.identity.Wrap;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes a log as its clients would, and gives the bodies for {@code /logs/append}. */
public final class LogWriter<L extends Log> {
  public final L log;
  private final InstantSource clock;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Pubkey, GroupKey> secrets = new HashMap<>();

  public LogWriter(L empty, InstantSource clock) {
    this.log = empty;
    this.clock = clock;
  }

  public ObjectNode write(Change change, Pubkey identity, SigningKey device) {
    Log.Written written = log.write(change, identity, device, secrets, clock.millis());
    entries.add(written.entry());
    secrets.put(written.key().pubkey(), written.key());
    return body(List.of(written.entry()), written.wraps());
  }

  /** Every entry, with wraps of the current key. */
  public ObjectNode all() {
    return body(entries, log.wrap(key(), holder -> true));
  }

  public GroupKey key() {
    return secrets.get(log.keys().current());
  }

  /** A writer that has seen the same, and hears no more. */
  public LogWriter<L> fork(L empty) {
    LogWriter<L> other = new LogWriter<>(empty, clock);
    entries.forEach(empty::apply);
    other.entries.addAll(entries);
    other.secrets.putAll(secrets);
    return other;
  }

  private ObjectNode body(List<Entry> some, List<Wrap> wraps) {
    ObjectNode body = Json.object().put("log", log.name());
    body.putArray("entries").addAll(some.stream().map(Entry::json).toList());
    body.putArray("wraps").addAll(wraps.stream().map(Wrap::toJson).toList());
    return body.deepCopy();
  }
}
