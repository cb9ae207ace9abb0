package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.protocol.Address;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** The mailboxes in memory. It bounds how many are idle, and what their caches take together. */
final class KnownMailboxes {
  private static final int MOST_IDLE = 16_384;

  private final Archive archive;
  private final long mostCacheBytes;
  private final Predicate<Mailbox> isIdle;
  private final Map<Address, Mailbox> byAddress = new HashMap<>();
  private long cacheBytes;
  private int forgetIdleAt = MOST_IDLE;

  KnownMailboxes(Archive archive, long mostCacheBytes, Predicate<Mailbox> isIdle) {
    this.archive = archive;
    this.mostCacheBytes = mostCacheBytes;
    this.isIdle = isIdle;
  }

  Mailbox get(Address address) throws SQLException {
    Mailbox mailbox = byAddress.get(address);
    if (mailbox == null) {
      if (byAddress.size() >= forgetIdleAt) {
        forgetIdle();
      }
      mailbox = new Mailbox(address);
      archive.summarize(mailbox);
      byAddress.put(address, mailbox);
    }
    return mailbox;
  }

  Collection<Mailbox> all() {
    return byAddress.values();
  }

  long removedThrough(String address) {
    Mailbox mailbox = byAddress.get(Address.parse(address));
    return mailbox == null ? 0 : mailbox.removedThrough;
  }

  /**
   * Counts a mailbox's caches after a use. Room is always taken from the same mailboxes first: if
   * all are used in turn, dropping the least recent would make every use a miss.
   */
  void used(Mailbox mailbox) {
    recount(mailbox);
    if (cacheBytes - mailbox.countedCacheBytes > mostCacheBytes) {
      for (Mailbox other : byAddress.values()) {
        if (cacheBytes - mailbox.countedCacheBytes <= mostCacheBytes * 7 / 8) {
          break;
        } else if (!other.equals(mailbox)) {
          other.dropCaches();
          recount(other);
        }
      }
    }
  }

  void forgetIdle() {
    for (Mailbox idle : byAddress.values().stream().filter(isIdle).toList()) {
      // Journal rows may still refer to it.
      idle.dropCaches();
      recount(idle);
      byAddress.remove(idle.address);
    }
    forgetIdleAt = byAddress.size() + MOST_IDLE;
  }

  private void recount(Mailbox mailbox) {
    long bytes = mailbox.cacheBytes();
    cacheBytes += bytes - mailbox.countedCacheBytes;
    mailbox.countedCacheBytes = bytes;
  }
}
