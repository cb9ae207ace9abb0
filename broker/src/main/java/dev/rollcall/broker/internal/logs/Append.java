package dev.rollcall.broker.internal.logs;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Wrap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A call to {@code /logs/append}, whose signatures hold.
 *
 * @param unlessMoved other logs' heads, on which the entries rest
 * @param account whose share of the storage it takes
 */
public record Append(
    String log,
    List<Entry> entries,
    List<Wrap> wraps,
    Map<String, Head> unlessMoved,
    Pubkey caller,
    String account) {

  static Append verify(JsonNode json, Pubkey caller, String account, long now) {
    List<Entry> entries = json.path("entries").valueStream().map(Entry::verify).toList();
    if (entries.stream().anyMatch(entry -> entry.ts() > now + Limits.CLOCK_SKEW_MS)) {
      throw ErrorCode.CLOCK_SKEW.because(
          "An entry is dated more than 5 minutes ahead of the broker's clock. Set the clock that is wrong.");
    }
    Map<String, Head> unlessMoved = new HashMap<>();
    json.path("unless_moved")
        .forEachEntry(
            (log, head) -> unlessMoved.put(Entry.requireLogName(log), Head.fromJson(head)));
    return new Append(
        Entry.requireLogName(Json.text(json, "log")),
        entries,
        json.path("wraps").valueStream().map(Wrap::fromJson).toList(),
        unlessMoved,
        caller,
        account);
  }
}
