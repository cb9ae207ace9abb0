package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.access.TokenStore;
import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.attachments.AttachmentStore;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.logs.LogStore;
import dev.rollcall.broker.internal.roster.Listing;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.util.Optional;

/** One transaction, at one reading of the clock. All that was due by then has already happened. */
public final class Tx {
  private final Sql sql;
  private final long now;
  private final long storageCap;
  private final Heartbeats heartbeats;
  private final LogStore logs;
  private final Tokens tokens;
  private final Roster roster;

  Tx(
      Sql sql,
      long now,
      long storageCap,
      Heartbeats heartbeats,
      LogStore logs,
      Tokens tokens,
      Roster roster) {
    this.roster = roster;
    this.tokens = tokens;
    this.logs = logs;
    this.sql = sql;
    this.now = now;
    this.storageCap = storageCap;
    this.heartbeats = heartbeats;
  }

  public Sql sql() {
    return sql;
  }

  public long now() {
    return now;
  }

  public Projects projects() {
    return new Projects(this);
  }

  public Members members() {
    return new Members(this);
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
    return logs;
  }

  /** The identity for which a logged-in key acts. A revoked device is refused. */
  public Pubkey identityOf(Pubkey device) throws SQLException {
    return DeviceIndex.actsFor(sql, device);
  }

  /** The roster's entry for the session that has an agent's name. */
  Optional<Listing> listingOf(StoredAgent agent) {
    return roster.find(new Address(agent.device(), agent.session()));
  }

  TokenStore tokens() {
    return tokens.store(sql);
  }

  StorageQuota quota() {
    return new StorageQuota(this, storageCap);
  }

  /** This broker knows before it replies. Others hear with the commit's signals. */
  void endHandleOf(StoredAgent agent) {
    heartbeats.forget(agent.handle());
    sql.signal(Topics.ENDED, agent.handle());
  }
}
