package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.storage.Sql;

/** One transaction, at one reading of the clock. All that was due by then has already happened. */
public record Tx(Sql sql, long now) {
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

  public Notices notices() {
    return new Notices(this);
  }

  public EventLog log(String project) {
    return new EventLog(this, project);
  }
}
