package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.protocol.Address;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where mailboxes are kept. Any thread may call it, and no call blocks. Futures may complete on the
 * store's own thread, so their callbacks must not block either.
 */
public interface MailStore extends AutoCloseable {

  /** What a store holds, and how many messages it has evicted since it was opened. */
  record Usage(long messages, long bytes, long evicted) {}

  /**
   * Queues all the items or none, and completes when they are synced. No reader sees them sooner.
   *
   * @param sender the account that they count against
   * @return how many older messages were evicted to make room, from full mailboxes or as {@link
   *     OldMail}
   */
  CompletableFuture<Integer> append(String sender, List<SendItem> items);

  /** Acknowledges {@code ack}, if given, and returns the oldest messages that remain. */
  CompletableFuture<Page> read(Address mailbox, @Nullable String ack, int max);

  /**
   * Removes what a cursor covers, {@link Evictions} included, at once for readers and within a
   * second on disk. A cursor of another mailbox or another database covers nothing.
   */
  CompletableFuture<Void> acknowledge(Address mailbox, String cursor);

  /** Names the one listener that hears when a mailbox may have new mail to read. */
  void onArrival(Consumer<Address> listener);

  /** Names the one listener that hears when any mailbox may have mail that was not reported. */
  default void onMissedArrivals(Runnable listener) {}

  /** Removes expired mail and gives unused space back. */
  CompletableFuture<Void> sweep();

  CompletableFuture<Usage> usage();

  /** The weight of each sender's unread mail. */
  CompletableFuture<Map<String, Long>> bytesBySender();

  /** Evicts a sender's unread mail, a step at a time. Its readers hear how many they lost. */
  CompletableFuture<Void> evictAllFrom(String sender);

  /** Saves the acknowledgements that are not yet on disk. */
  @Override
  void close();
}
