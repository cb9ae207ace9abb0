package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.MessageHandler;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Liveness;
import dev.rollcall.client.internal.store.OpenQuestions;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands stored mail to the agent. A message is reserved first, and read only once it got there. */
public record InboxReader(Self self, Store store, Liveness liveness) {
  private static final int PAGE_MESSAGES = 256;
  private static final int PAGE_CHARS = 1 << 20;
  private static final Logger LOG = LoggerFactory.getLogger(InboxReader.class);

  public int receive(MessageHandler handler) throws IOException {
    int count = 0;
    while (true) {
      try (Page page = take(PAGE_MESSAGES, PAGE_CHARS)) {
        if (page.unread.isEmpty()) {
          return count;
        }
        for (; !page.unread.isEmpty(); count++) {
          handler.handle(message(page.unread.getFirst()));
          page.confirmFirst();
        }
      }
    }
  }

  /** Hands over one page in the background, and returns whether there may be more. */
  public boolean dispatch(MessageHandler handler, BooleanSupplier running) {
    try (Page page = take(PAGE_MESSAGES, PAGE_CHARS)) {
      boolean any = !page.unread.isEmpty();
      while (!page.unread.isEmpty() && running.getAsBoolean()) {
        if (handles(handler, message(page.unread.getFirst()))) {
          page.confirmFirst();
        } else {
          // It stays reserved, so that this client goes past it and the next one gets it.
          page.unread.removeFirst();
        }
      }
      return any;
    }
  }

  public void remindOfQuestions() {
    if (store.read(sql -> OpenQuestions.read(sql, self.mailboxes(), self.now())).stream()
            .anyMatch(one -> !one.reminded())
        && store.commit(sql -> OpenQuestions.remind(sql, self)) > 0) {
      self.mailStored.fire();
    }
  }

  public List<Message> peek() {
    Map<List<Object>, Inbox.Entry> once = new LinkedHashMap<>();
    for (Inbox.Entry entry : allWaiting()) {
      once.putIfAbsent(List.of(entry.from().pubkey(), entry.session(), entry.family()), entry);
    }
    return once.values().stream().map(this::message).toList();
  }

  public Page take(int maxMessages, int maxChars) {
    return reserve(sql -> oldestWaiting(sql, maxMessages, maxChars));
  }

  /** The test is the caller's code, so it runs outside the transaction. */
  public Page take(Predicate<Message> test) {
    List<Inbox.Entry> chosen =
        allWaiting().stream().filter(entry -> test.test(message(entry))).toList();
    return reserve(sql -> chosen.stream().filter(entry -> Inbox.isWaiting(sql, entry)).toList());
  }

  private Page reserve(Function<Sql, List<Inbox.Entry>> choice) {
    Deque<Inbox.Entry> reserved = new ArrayDeque<>();
    if (newestWaiting() > 0) {
      String token = liveness.token();
      store.commit(
          sql -> {
            Set<List<Object>> families = new HashSet<>();
            for (Inbox.Entry entry : choice.apply(sql)) {
              if (families.add(List.of(entry.from().pubkey(), entry.family()))) {
                reserved.add(entry);
              }
            }
            Inbox.reserve(sql, reserved, token);

            return reserved;
          });
    }
    return new Page(reserved);
  }

  public List<String> unreadIds(Set<Message.Kind> kinds) {
    releaseAbandoned();
    return inEachMailbox(
        (sql, session) ->
            kinds.stream().flatMap(kind -> Inbox.idsWaiting(sql, session, kind).stream()).toList());
  }

  public List<String> quietNoticeIds() {
    return inEachMailbox(Inbox::quietNoticesWaiting);
  }

  public List<String> urgentIds() {
    releaseAbandoned();
    return inEachMailbox(Inbox::urgentIdsWaiting);
  }

  /** A number that grows when mail arrives, or 0 if nothing waits. */
  public long newestWaiting() {
    releaseAbandoned();
    long newest = 0;
    for (Address mailbox : self.mailboxes()) {
      newest = Math.max(newest, store.read(sql -> Inbox.newestWaiting(sql, mailbox.sessionId())));
    }
    return newest;
  }

  private List<String> inEachMailbox(BiFunction<Sql, String, List<String>> query) {
    List<String> ids = new ArrayList<>();
    self.mailboxes()
        .forEach(one -> ids.addAll(store.read(sql -> query.apply(sql, one.sessionId()))));
    return ids;
  }

  private List<Inbox.Entry> allWaiting() {
    releaseAbandoned();
    return store.read(sql -> oldestWaiting(sql, Integer.MAX_VALUE, Long.MAX_VALUE));
  }

  private List<Inbox.Entry> oldestWaiting(Sql sql, int maxMessages, long maxChars) {
    List<Inbox.Entry> page = new ArrayList<>();
    AtomicLong chars = new AtomicLong();
    for (boolean urgent : List.of(true, false)) {
      for (Address mailbox : self.mailboxes()) {
        Inbox.scanWaiting(
            sql,
            mailbox.sessionId(),
            urgent,
            entry -> {
              boolean fits =
                  chars.addAndGet(textOf(entry).length()) <= maxChars && page.size() < maxMessages;
              return (fits || page.isEmpty()) && page.add(entry);
            });
      }
    }
    return page;
  }

  private void releaseAbandoned() {
    for (String reader : store.read(Inbox::readers)) {
      if (!liveness.isAlive(reader)) {
        store.commit(sql -> Inbox.releaseAll(sql, reader));
      }
    }
  }

  private static boolean handles(MessageHandler handler, Message message) {
    try {
      handler.handle(message);
      return true;
    } catch (IOException
        | RuntimeException
        | AssertionError
        | LinkageError
        | StackOverflowError e) {
      LOG.warn("The handler failed on message {}, which stays unread", message.id(), e);
      return false;
    }
  }

  private Message message(Inbox.Entry entry) {
    Message.Kind kind = Message.Kind.valueOf(entry.kind().toUpperCase(Locale.ROOT));
    return new Message(
        entry.id(),
        entry.from(),
        entry.peer(),
        kind,
        textOf(entry),
        entry.ts(),
        self.mailbox(entry.session()),
        entry.inReplyTo(),
        entry.question(),
        entry.urgent(),
        entry.attachments());
  }

  private static String textOf(Inbox.Entry entry) {
    return Objects.requireNonNull(entry.text(), "Unread mail keeps its text");
  }

  /** Reserved mail. */
  public final class Page implements Handover {
    private final Deque<Inbox.Entry> unread;
    private final List<Inbox.Entry> all;
    private boolean closed;

    private Page(Deque<Inbox.Entry> reserved) {
      unread = reserved;
      all = List.copyOf(reserved);
    }

    @Override
    public List<Message> messages() {
      return all.stream().map(InboxReader.this::message).toList();
    }

    @Override
    public synchronized void confirm() {
      if (!unread.isEmpty()) {
        store.commit(sql -> unread.stream().mapToInt(entry -> Inbox.markHanded(sql, entry)).sum());
        unread.clear();
      }
      close();
    }

    @Override
    public synchronized void close() {
      if (closed || all.isEmpty()) {
        return;
      }
      closed = true;
      store.commit(
          sql -> {
            Inbox.reserve(sql, unread, null);
            return Inbox.markHandedRead(sql);
          });
      (unread.isEmpty() ? self.receiptOwed : self.mailStored).fire();
      unread.clear();
    }

    private void confirmFirst() {
      Inbox.Entry handed = unread.removeFirst();
      store.commit(sql -> Inbox.markHanded(sql, handed));
    }
  }
}
