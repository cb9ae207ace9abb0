package dev.rollcall.broker;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.postgres.PostgresMailStore;
import dev.rollcall.broker.internal.mailbox.sqlite.SqliteMailStore;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.roster.RosterWriter;
import dev.rollcall.broker.internal.roster.SharedRoster;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.broker.internal.trust.AccessFiles;
import dev.rollcall.broker.internal.trust.SharedAccess;
import dev.rollcall.broker.internal.trust.TokenRule;
import java.time.InstantSource;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** All that differs between a broker with a database of its own and one that shares it. */
sealed interface Storage extends AutoCloseable {
  Database database();

  MailStore mail(MailLimits limits, InstantSource clock, ScheduledExecutorService timers);

  RosterWriter rosterWriter(
      Roster roster, int capacity, InstantSource clock, ScheduledExecutorService timers);

  /** Keeps the folder's access token and invited URLs the same as the other brokers'. */
  void shareAccess(AccessFiles files, TokenRule tokenRule, Runnable onChange);

  @Override
  void close();

  /** SQLite. */
  record Own(SqliteDatabase database) implements Storage {
    @Override
    public MailStore mail(MailLimits limits, InstantSource clock, ScheduledExecutorService timers) {
      return new SqliteMailStore(
          database, limits, SqliteMailStore.DEFAULT_JOURNAL_HEAP_BYTES, clock, timers);
    }

    @Override
    public RosterWriter rosterWriter(
        Roster roster, int capacity, InstantSource clock, ScheduledExecutorService timers) {
      return RosterWriter.local(roster, clock.millis());
    }

    @Override
    public void shareAccess(AccessFiles files, TokenRule tokenRule, Runnable onChange) {}

    @Override
    public void close() {
      database.close();
    }
  }

  /** PostgreSQL. */
  final class Shared implements Storage {
    private final PostgresDatabase database;
    private @Nullable SharedAccess access;

    Shared(PostgresDatabase database) {
      this.database = database;
    }

    @Override
    public Database database() {
      return database;
    }

    @Override
    public MailStore mail(MailLimits limits, InstantSource clock, ScheduledExecutorService timers) {
      return new PostgresMailStore(database, limits, clock);
    }

    @Override
    public RosterWriter rosterWriter(
        Roster roster, int capacity, InstantSource clock, ScheduledExecutorService timers) {
      return new SharedRoster(roster, capacity, database, clock, timers);
    }

    @Override
    public void shareAccess(AccessFiles files, TokenRule tokenRule, Runnable onChange) {
      access = new SharedAccess(database, files, tokenRule, onChange);
    }

    @Override
    public void close() {
      if (access != null) {
        access.close();
      }
      database.close();
    }
  }
}
