package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.access.TokenStore;
import dev.rollcall.broker.internal.attachments.AttachmentStore;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.logs.LogStore;
import dev.rollcall.broker.internal.roster.Listing;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One transaction, at one reading of the clock. */
public final class Tx {
  /** What follows the locking of a project. */
  @FunctionalInterface
  interface Entering {
    void run(Tx tx, String project) throws SQLException;
  }

  public final Sql sql;
  final Ledger ledger;
  private final long now;
  private final @Nullable Entering entering;
  private final Set<String> entered = new HashSet<>();

  /**
   * @param entering null if it only reads
   */
  Tx(Ledger ledger, Sql sql, long now, @Nullable Entering entering) {
    this.ledger = ledger;
    this.sql = sql;
    this.now = now;
    this.entering = entering;
  }

  static String lockOf(String project) {
    return "project " + project;
  }

  /**
   * Locks a project, and lets all happen that was due in it. Finding one by its name or by a handle
   * does this too.
   *
   * @return whether what was read of it before may be out of date
   */
  public boolean enter(String project) throws SQLException {
    if (entering == null || !entered.add(project)) {
      return false;
    }
    sql.lock(lockOf(project));
    entering.run(this, project);
    return true;
  }

  /** Looks until it has entered the project of all that it finds, so that the answer holds. */
  <T> List<T> findAndEnter(Ledger.Work<List<T>> search, Function<T, String> projectOf)
      throws SQLException {
    List<T> found = search.run(this);
    boolean outdated = false;
    for (T one : found) {
      outdated |= enter(projectOf.apply(one));
    }
    return outdated ? findAndEnter(search, projectOf) : found;
  }

  /** Changes columns of the row that a key names. */
  void set(String table, String columns, @Nullable Object[] values, String key, Object... keyValues)
      throws SQLException {
    sql.send(
        "UPDATE " + table + " SET " + columns + " WHERE " + key,
        Stream.of(values, keyValues).flatMap(Arrays::stream).toArray());
  }

  public long now() {
    return now;
  }

  public Projects projects() {
    return new Projects(this);
  }

  public Memberships members() {
    return new Memberships(this);
  }

  public Agents agents() {
    return new Agents(this);
  }

  public Leases leases() {
    return new Leases(this);
  }

  public Requests requests() {
    return new Requests(this);
  }

  public Pool pool() {
    return new Pool(this);
  }

  public Assignments assignments() {
    return new Assignments(this);
  }

  Dependencies dependencies() {
    return new Dependencies(this);
  }

  public Reservations reservations() {
    return new Reservations(this);
  }

  public Broadcasts broadcasts() {
    return new Broadcasts(this);
  }

  BroadcastReaders broadcastReaders() {
    return new BroadcastReaders(this);
  }

  public Notices notices() {
    return new Notices(this);
  }

  public EventLog log(String project) {
    return new EventLog(this, project);
  }

  public AttachmentStore attachments() {
    return new AttachmentStore(sql, now);
  }

  RequestFiles requestFiles() {
    return new RequestFiles(this);
  }

  public LogStore logs() {
    return ledger.logs.store(sql);
  }

  /** The identity for which a logged-in key acts. A revoked device is refused. */
  public Pubkey identityOf(Pubkey device) throws SQLException {
    return DeviceIndex.actsFor(sql, device);
  }

  /** The roster's entry for the session that has an agent's name. */
  Optional<Listing> listingOf(StoredAgent agent) {
    return ledger.roster.find(new Address(agent.device(), agent.session()));
  }

  TokenStore tokens() {
    return ledger.tokens.store(sql);
  }

  StorageQuota quota() {
    return new StorageQuota(this, ledger.storageCap);
  }

  /** This broker knows before it replies. Others hear with the commit's signals. */
  void endHandleOf(StoredAgent agent) {
    ledger.heartbeats.forget(agent.handle());
    sql.signal(Topics.ENDED, agent.handle());
  }
}
