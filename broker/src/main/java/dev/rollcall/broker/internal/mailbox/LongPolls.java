package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Polls that wait for mail. A parked poll is an entry in a map, and holds no thread. Thread-safe.
 */
public final class LongPolls {
  private final MailStore store;
  private final int maxPerKey;
  private final Map<Address, List<Poll>> parked = new HashMap<>();
  private final Map<Pubkey, Integer> parkedPerKey = new HashMap<>();

  public LongPolls(MailStore store, int maxPerKey) {
    this.store = store;
    this.maxPerKey = maxPerKey;
    store.onArrival(mailbox -> parkedAt(mailbox).forEach(Poll::look));
    store.onMissedArrivals(() -> allParked().forEach(Poll::look));
  }

  /** Starts a poll. It is parked before it first looks, so that no arrival can fall in between. */
  Poll start(RecvRequest request) {
    Poll poll = new Poll(request);
    park(poll);
    poll.look();
    return poll;
  }

  public synchronized int count() {
    return parkedPerKey.values().stream().mapToInt(Integer::intValue).sum();
  }

  private synchronized List<Poll> parkedAt(Address mailbox) {
    return List.copyOf(parked.getOrDefault(mailbox, List.of()));
  }

  private synchronized List<Poll> allParked() {
    return parked.values().stream().flatMap(List::stream).toList();
  }

  private synchronized void park(Poll poll) {
    Address mailbox = poll.request.me();
    int count = parkedPerKey.getOrDefault(mailbox.pubkey(), 0);
    if (count >= maxPerKey) {
      throw ErrorCode.RATE_LIMITED.because(
          "One key may have %d polls waiting. End some of its sessions.".formatted(maxPerKey));
    }
    parkedPerKey.put(mailbox.pubkey(), count + 1);
    parked.computeIfAbsent(mailbox, address -> new ArrayList<>(1)).add(poll);
  }

  private synchronized void unpark(Poll poll) {
    Address mailbox = poll.request.me();
    List<Poll> polls = parked.get(mailbox);
    if (polls != null && polls.remove(poll)) {
      parkedPerKey.computeIfPresent(
          mailbox.pubkey(), (key, count) -> count == 1 ? null : count - 1);
      if (polls.isEmpty()) {
        parked.remove(mailbox);
      }
    }
  }

  /** One request, answered by the first look that finds mail. */
  final class Poll {
    private final RecvRequest request;
    private final CompletableFuture<Page> answer = new CompletableFuture<>();
    private final AtomicInteger looksWanted = new AtomicInteger();
    private volatile boolean patient = true;

    private Poll(RecvRequest request) {
      this.request = request;
    }

    CompletionStage<Page> answer() {
      return answer;
    }

    /** Answers with whatever the next look to finish finds. */
    void giveUp() {
      patient = false;
      look();
    }

    /** One at a time, or a busy sender would queue reads faster than a slow store answers them. */
    private void look() {
      if (looksWanted.getAndIncrement() == 0) {
        read();
      }
    }

    private void read() {
      int covered = looksWanted.get();
      store
          .read(request.me(), request.ack(), request.max())
          .whenComplete((page, failure) -> consider(page, failure, covered));
    }

    private void consider(Page page, @Nullable Throwable failure, int covered) {
      if (failure != null) {
        unpark(this);
        answer.completeExceptionally(failure);
      } else if (!patient || !page.messages().isEmpty()) {
        unpark(this);
        answer.complete(page);
      } else if (looksWanted.addAndGet(-covered) > 0) {
        read();
      }
    }
  }
}
