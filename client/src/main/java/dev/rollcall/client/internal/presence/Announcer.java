package dev.rollcall.client.internal.presence;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.Announcers;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Announcement;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A session's announcement, and its standing among the processes that announce the same address.
 */
public final class Announcer {
  private static final int FOLDER_CHARS = 500;

  private final Self self;
  private final Supplier<String> name;
  private final Store store;
  private final Announcers announcers;
  private SelfDescription description;
  private @Nullable Announcement last;
  private String signed = "";

  public Announcer(
      Self self,
      Supplier<String> name,
      SelfDescription description,
      Store store,
      Announcers announcers) {
    this.self = self;
    this.name = name;
    this.description = description;
    this.store = store;
    this.announcers = announcers;
  }

  /** The same bytes until their content changes, so that readers can cache their verification. */
  public synchronized String announcement() {
    return sign(description);
  }

  /** Refuses a change that would make the announcement too large. */
  public synchronized void change(UnaryOperator<SelfDescription> change) {
    SelfDescription changed = change.apply(description);
    sign(changed);
    description = changed;
  }

  public void join() {
    announcement();
    store.commit(sql -> announcers.join(sql, self.address().sessionId(), self.now()));
  }

  /** Returns whether no other process announces this address. */
  public boolean leave() {
    return store.commit(sql -> announcers.leave(sql, self.address().sessionId(), self.now()));
  }

  private String sign(SelfDescription wanted) {
    Checkout checkout = Checkout.around(wanted.folder());
    if (last == null || !last.equals(describe(wanted, checkout, last.ts()))) {
      Announcement fresh = describe(wanted, checkout, self.now());
      signed = fresh.sign(self.key());
      last = fresh;
    }
    return signed;
  }

  private Announcement describe(SelfDescription wanted, Checkout checkout, long ts) {
    String folder = wanted.folder().toString();
    int excess = folder.codePointCount(0, folder.length()) - FOLDER_CHARS;
    String cwd = excess > 0 ? "…" + folder.substring(folder.offsetByCodePoints(0, excess)) : folder;
    return new Announcement(
        self.address(),
        name.get(),
        cwd,
        checkout.name(),
        wanted.summary(),
        ts,
        wanted.host(),
        checkout.branch(),
        wanted.wakeable(),
        self.identity());
  }
}
