package dev.rollcall.client.internal.relay;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.concurrent.Daemons;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Asks all of a client's relays at once, so that one that is dead or hangs holds nobody up. */
public final class Relays {
  /** How long to go on waiting once a relay has answered. */
  public enum Patience {
    /** Not at all. */
    FIRST,
    /** A moment, and hardly at all for a relay that lately let such a moment pass. */
    BRIEF,
    /** Until each has answered or failed. */
    ALL
  }

  /**
   * Which relays lately kept silent. It outlives a process, so that not every command waits for
   * them.
   */
  public interface Silences {
    boolean isSilent(RelayUrl relay);

    void setSilent(RelayUrl relay, boolean silent);
  }

  public record Answers<T>(List<T> values, Reach reach) {}

  private static final long GRACE_MS = 1000;
  private static final long SILENT_GRACE_MS = 100;

  private final Supplier<List<Relay>> wanted;
  private final Silences silences;
  private final Set<Relay> overdue = ConcurrentHashMap.newKeySet();
  private final Set<Relay> answering = ConcurrentHashMap.newKeySet();
  private final Set<Relay> parting = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean reached = new AtomicBoolean();
  private final ExecutorService threads = Executors.newCachedThreadPool(new Daemons("request"));

  private volatile List<Relay> all;

  /**
   * @param wanted gives the same object for as long as a relay stays wanted
   */
  public Relays(Supplier<List<Relay>> wanted, Silences silences) {
    this.wanted = wanted;
    this.all = List.copyOf(wanted.get());
    this.silences = silences;
  }

  public List<Relay> all() {
    return all;
  }

  /** Takes up the relays that are wanted now, and returns whether they are others. */
  public boolean refresh() {
    List<Relay> before = all;
    all = List.copyOf(wanted.get());
    return !all.equals(before);
  }

  /** Closes a relay that is no longer wanted, after a last call that nobody waits for. */
  public void part(Relay relay, Runnable lastCall) {
    overdue.remove(relay);
    parting.add(relay);
    CompletableFuture.runAsync(lastCall, threads)
        .whenComplete(
            (done, failure) -> {
              relay.close();
              parting.remove(relay);
            });
  }

  /** Whether the latest question got an answer from any relay. */
  public boolean lastAnswered() {
    return reached.get();
  }

  public <T> Answers<T> ask(Patience patience, Function<Relay, T> question) {
    // A lone relay is asked on the caller's thread: there is no other to wait for.
    return gather(patience, question, all.size() == 1 ? Runnable::run : threads, Long.MAX_VALUE);
  }

  /** Asks those that answered before, and waits for them all. The others keep their problems. */
  public <T> Answers<T> askAgain(Reach before, Function<Relay, T> question) {
    return ask(
        Patience.ALL,
        relay -> {
          RollcallException problem = before.problems().get(relay.url());
          if (problem != null) {
            throw problem;
          }
          return question.apply(relay);
        });
  }

  /**
   * Gives up at the limit, leaving what is under way to {@link #close}. A relay that has been
   * answering gets all that time, since it may be the only one that a peer uses.
   */
  public void tellWithin(Duration limit, Consumer<Relay> action) {
    gather(
        Patience.BRIEF,
        relay -> {
          action.accept(relay);
          return relay;
        },
        threads,
        limit.toMillis());
  }

  public void close() {
    all.forEach(Relay::close);
    parting.forEach(Relay::close);
    threads.shutdown();
  }

  private <T> Answers<T> gather(
      Patience patience, Function<Relay, T> question, Executor executor, long limitMs) {
    if (threads.isShutdown()) {
      throw ErrorCode.CLOSED.because("This session was closed.");
    }
    Map<Relay, CompletableFuture<T>> calls = new LinkedHashMap<>();
    List<Relay> asked = all;
    for (Relay relay : asked) {
      // More calls to a relay that still owes an answer would only pile up threads.
      if (patience == Patience.ALL || !overdue.contains(relay) || overdue.containsAll(asked)) {
        calls.put(relay, CompletableFuture.supplyAsync(() -> question.apply(relay), executor));
      }
    }
    if (executor == threads) {
      awaitEnough(calls, patience, limitMs);
    }
    return collect(asked, calls);
  }

  private <T> void awaitEnough(
      Map<Relay, CompletableFuture<T>> calls, Patience patience, long limitMs) {
    long began = System.nanoTime();
    CompletableFuture<?> everyone =
        CompletableFuture.allOf(calls.values().toArray(new CompletableFuture<?>[0]));
    CompletableFuture<Boolean> first = new CompletableFuture<>();
    calls.values().forEach(call -> call.thenRun(() -> first.complete(true)));
    awaitAtMost(
        patience == Patience.ALL ? everyone : CompletableFuture.anyOf(first, everyone), limitMs);
    if (patience != Patience.BRIEF || all.size() == 1) {
      return;
    }
    long firstAt = System.nanoTime();
    calls.forEach(
        (relay, call) -> {
          boolean wasSilent = silences.isSilent(relay.url());
          long graceMs = !first.isDone() ? 0 : wasSilent ? SILENT_GRACE_MS : GRACE_MS;
          boolean getsTheLimit = limitMs != Long.MAX_VALUE && answering.contains(relay);
          awaitAtMost(call, getsTheLimit ? limitMs - msSince(began) : graceMs - msSince(firstAt));
          boolean silent = !call.isDone();
          if (silent != wasSilent) {
            silences.setSilent(relay.url(), silent);
          }
          if (silent) {
            answering.remove(relay);
            overdue.add(relay);
            call.whenComplete((answer, failure) -> overdue.remove(relay));
          }
        });
  }

  private static long msSince(long nanos) {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
  }

  private <T> Answers<T> collect(List<Relay> asked, Map<Relay, CompletableFuture<T>> calls) {
    List<T> values = new ArrayList<>();
    List<RelayUrl> answered = new ArrayList<>();
    Map<RelayUrl, RollcallException> problems = new LinkedHashMap<>();
    for (Relay relay : asked) {
      CompletableFuture<T> call = calls.get(relay);
      try {
        if (call == null || !call.isDone()) {
          throw ErrorCode.RELAY_UNREACHABLE.because(
              "The relay " + relay.url() + " did not answer in time.");
        }
        values.add(SharedCall.outcomeOf(call));
        answered.add(relay.url());
        answering.add(relay);
      } catch (RollcallException problem) {
        problems.put(relay.url(), all.size() == 1 ? problem : naming(relay, problem));
      }
    }
    reached.set(!answered.isEmpty());
    return new Answers<>(values, new Reach(answered, problems));
  }

  private static RollcallException naming(Relay relay, RollcallException problem) {
    String url = relay.url().toString();
    return problem.getMessage().contains(url)
        ? problem
        : problem.code().because(url + ": " + problem.getMessage(), problem);
  }

  private static void awaitAtMost(CompletableFuture<?> call, long ms) {
    CompletableFuture<Boolean> over = call.handle((answer, failure) -> true);
    (ms == Long.MAX_VALUE ? over : over.completeOnTimeout(false, ms, TimeUnit.MILLISECONDS)).join();
  }
}
