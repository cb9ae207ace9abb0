package dev.rollcall.client.internal.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.identity.Wrap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The logs at one relay: reads them, holds them against the home's own, and adds to them. */
public record RelayLogs(Relay relay) {
  /** A relay that is honest runs out of entries, and of writers who come first, long before. */
  private static final int ROUNDS = 256;

  private static final int TRIES = 32;
  private static final int UPLOAD_BYTES = 1 << 20;

  /**
   * What a relay says of one log. None of it is checked yet.
   *
   * @param lacking the holders that have no wrap of the current key
   */
  public record Page(Head head, List<JsonNode> entries, List<Wrap> wraps, Set<Pubkey> lacking) {}

  public static boolean areKeptBy(Relay relay) {
    return relay.features().contains(Feature.LOGS);
  }

  /** Runs work that reads a log and adds to it, again whenever another writer came first. */
  public static <T> T retryIfMoved(Supplier<T> work) {
    for (int tries = 1; ; tries++) {
      try {
        return work.get();
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.LOG_MOVED || tries == TRIES) {
          throw e;
        }
      }
    }
  }

  /**
   * What follows each {@code seq}, by log. One that the relay lacks is left out.
   *
   * @param invite the proof that opens a log to a newcomer
   */
  public Map<String, Page> read(Map<String, Long> after, @Nullable ObjectNode invite) {
    Map<String, Long> wanted = new LinkedHashMap<>(after);
    Map<String, Page> pages = new HashMap<>();
    for (int round = 0; !wanted.isEmpty(); round++) {
      if (round == ROUNDS) {
        throw ErrorCode.RELAY_REFUSED.because(relay.url() + " sends a log that does not end.");
      }
      List<String> asked = wanted.keySet().stream().limit(Limits.LOGS_PER_READ).toList();
      ObjectNode body = invite == null ? Json.object() : Json.object().set("invite", invite);
      ObjectNode seqs = body.putObject("after");
      asked.forEach(log -> seqs.put(log, wanted.get(log)));
      JsonNode reply = relay.call(Relay.Call.post("/logs/read", body), JsonNode.class);
      for (String log : asked) {
        JsonNode json = reply.path("logs").get(log);
        if (json != null) {
          Page page = pages.merge(log, page(json), RelayLogs::joined);
          long reached = after.getOrDefault(log, 0L) + page.entries.size();
          wanted.compute(log, (name, seq) -> reached < page.head.seq() ? reached : null);
        } else if (!reply.path("more").booleanValue()) {
          wanted.remove(log);
        }
      }
    }
    return pages;
  }

  /**
   * Brings a log up to a page, and returns the entries that were new to it.
   *
   * @param apply takes them, or throws if they break a rule
   * @param remedy what a person can do if the page is of another history
   */
  public List<Entry> catchUp(Log log, Page page, Consumer<List<Entry>> apply, String remedy) {
    try {
      List<Entry> fresh =
          verify(page).stream().dropWhile(entry -> log.holds(entry.head())).toList();
      apply.accept(fresh);
      if (!log.holds(page.head)) {
        throw ErrorCode.BAD_ENTRY.because("Its entry " + page.head.seq() + " is another.");
      }
      return fresh;
    } catch (RollcallException e) {
      throw e.code().httpStatus() >= 500 || e.code() == ErrorCode.CHAIN_CHANGED
          ? e
          : changed(e.getMessage(), remedy);
    }
  }

  /** The page's entries, if every signature holds. */
  public static List<Entry> verify(Page page) {
    return page.entries.parallelStream().map(Entry::verify).toList();
  }

  public RollcallException changed(String how, String remedy) {
    return ErrorCode.CHAIN_CHANGED.because(
        "%s shows another history than this home has seen, so it was restored from a backup or is lying. %s %s"
            .formatted(relay.url(), how, remedy));
  }

  /**
   * Gives the relay what it lacks, as after a restore.
   *
   * @param missing the log's entries after the relay's head
   * @param held the log's secrets
   */
  public void restore(
      Log log, List<Entry> missing, Set<Pubkey> lacking, Map<Pubkey, GroupKey> held) {
    List<Entry> batch = new ArrayList<>();
    int bytes = 0;
    for (Entry entry : missing) {
      if (bytes > UPLOAD_BYTES) {
        append(log.name(), batch, List.of(), Map.of());
        batch.clear();
        bytes = 0;
      }
      batch.add(entry);
      bytes += Json.bytes(entry.json()).length;
    }
    GroupKey key = log.isEmpty() ? null : held.get(log.keys().current());
    List<Wrap> wraps =
        key == null
            ? List.of()
            : log.wrap(key, holder -> !missing.isEmpty() || lacking.contains(holder));
    if (!batch.isEmpty() || !wraps.isEmpty()) {
      append(log.name(), batch, wraps, Map.of());
    }
  }

  /**
   * @param unlessMoved heads of other logs, on which the entry rests
   */
  public void append(Log.Written written, Map<String, Head> unlessMoved) {
    append(written.entry().log(), List.of(written.entry()), written.wraps(), unlessMoved);
  }

  /** The heads of the projects' logs in which this identity has signed, by the relay's word. */
  Map<String, Head> signed() {
    return relay
        .call(Relay.Call.get("/logs/signed"), JsonNode.class)
        .propertyStream()
        .collect(Collectors.toMap(Map.Entry::getKey, head -> Head.fromJson(head.getValue())));
  }

  private void append(
      String log, List<Entry> entries, List<Wrap> wraps, Map<String, Head> unlessMoved) {
    ObjectNode body = Json.object().put("log", log);
    ArrayNode list = body.putArray("entries");
    entries.forEach(entry -> list.add(entry.json()));
    body.putArray("wraps").addAll(wraps.stream().map(Wrap::toJson).toList());
    ObjectNode heads = body.putObject("unless_moved");
    unlessMoved.forEach((other, head) -> heads.set(other, head.toJson()));
    relay.call(Relay.Call.post("/logs/append", body), JsonNode.class);
  }

  private static Page page(JsonNode json) {
    return new Page(
        Head.fromJson(json.path("head")),
        json.path("entries").valueStream().toList(),
        json.path("wraps").valueStream().map(Wrap::fromJson).toList(),
        json.path("lacking")
            .valueStream()
            .map(holder -> Pubkey.parse(holder.asText()))
            .collect(Collectors.toSet()));
  }

  private static Page joined(Page first, Page next) {
    List<JsonNode> entries = new ArrayList<>(first.entries);
    entries.addAll(next.entries);
    return new Page(next.head, entries, next.wraps, next.lacking);
  }
}
