package dev.rollcall.client.internal.person;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Attention;
import dev.rollcall.client.Notifier;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.concurrent.Daemons;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.AttentionItems;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a home's notifier, and runs it for each item that is due, on threads that nobody waits for.
 */
public final class NotifierRunner {
  // A device that slept may find many items at once. The rest are on the list all the same.
  private static final int CALLS_AT_ONCE = 8;
  private static final long PARTING_MS = 1500;
  private static final String FAILURE = "failure";

  private final HomeFolder home;
  private final Self self;
  private final Store store;
  private final JsonFile file;
  private final List<CompletableFuture<Void>> running = new CopyOnWriteArrayList<>();

  public NotifierRunner(HomeFolder home, Self self, Store store) {
    this.home = home;
    this.self = self;
    this.store = store;
    file = JsonFile.versioned(home.files(), "notify.json", 1);
  }

  public Optional<Notifier> notifier() {
    return Optional.ofNullable(file.parse(NotifierRunner::read));
  }

  public void set(@Nullable Notifier notifier) {
    file.edit(json -> write(json.retain("version"), notifier));
  }

  /** Why the latest call failed, if it did. */
  public Optional<String> failure() {
    return Optional.ofNullable(file.parse(json -> Json.optionalText(json, FAILURE)));
  }

  public void callIfDue() {
    Notifier notifier = notifier().orElse(null);
    if (notifier == null || !store.read(sql -> AttentionItems.anyCallDue(sql, self.now()))) {
      return;
    }
    for (AttentionItems.Item item : store.commit(this::takeNewest)) {
      CompletableFuture<Void> call =
          CompletableFuture.runAsync(
              () ->
                  Afterwards.attempt(
                      () -> {
                        call(notifier, Items.shown(item));
                        store.commit(sql -> AttentionItems.called(sql, item));
                      }),
              new Daemons("notify")::start);
      running.add(call);
      running.removeIf(CompletableFuture::isDone);
    }
  }

  private List<AttentionItems.Item> takeNewest(Sql sql) {
    List<AttentionItems.Item> due = AttentionItems.takeCalls(sql, self.now());
    int skipped = Math.max(0, due.size() - CALLS_AT_ONCE);
    due.subList(0, skipped).forEach(item -> AttentionItems.called(sql, item));
    return due.subList(skipped, due.size());
  }

  /** Calls and waits, and notes how it went. */
  public void call(Notifier notifier, Attention item) {
    try {
      NotifierCall.make(notifier, item, home.environment());
      note(null);
    } catch (RollcallException e) {
      note(e.getMessage());
      throw e;
    }
  }

  /** Gives the calls that are under way a moment, since the process may be about to end. */
  public void finishCalls() {
    if (!running.isEmpty()) {
      CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
          .exceptionally(failure -> null)
          .completeOnTimeout(null, PARTING_MS, TimeUnit.MILLISECONDS)
          .join();
      if (running.stream().anyMatch(call -> !call.isDone())) {
        note("The notifier had not finished when the command that called it ended.");
      }
    }
  }

  private void note(@Nullable String failure) {
    if (!failure().equals(Optional.ofNullable(failure))) {
      file.edit(json -> Json.putIfPresent(json.without(FAILURE), FAILURE, failure));
    }
  }

  private static @Nullable Notifier read(ObjectNode json) {
    boolean withText = json.path("with_text").booleanValue();
    if (json.hasNonNull("url")) {
      return new Notifier.Url(Json.text(json, "url"), withText);
    }
    if (json.hasNonNull("command") && !json.get("command").isArray()) {
      throw ErrorCode.BAD_FILE.because("\"command\" must be a list, in [ and ].");
    }
    return json.hasNonNull("command")
        ? new Notifier.Command(
            json.get("command").valueStream().map(JsonNode::asText).toList(), withText)
        : null;
  }

  private static void write(ObjectNode json, @Nullable Notifier notifier) {
    if (notifier instanceof Notifier.Url url) {
      json.put("with_text", url.withText()).put("url", url.url());
    } else if (notifier instanceof Notifier.Command command) {
      command.words().forEach(json.put("with_text", command.withText()).putArray("command")::add);
    }
  }
}
