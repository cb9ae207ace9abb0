package dev.rollcall.broker.internal.metrics;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.HttpServer;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.mailbox.LongPolls;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.storage.CommitTimes;
import java.time.InstantSource;
import java.util.concurrent.CompletionStage;

/**
 * {@code /metrics}. It reads what the broker's parts count anyway, so serving costs nothing more,
 * and Prometheus's library is loaded by the first scrape.
 */
public record Metrics(
    Roster roster,
    int rosterCap,
    Health health,
    MailLimits limits,
    LongPolls polls,
    HttpServer server,
    CommitTimes commits,
    InstantSource clock) {
  public void addTo(Router router) {
    router.get("/metrics", Access.ACCESS_TOKEN_OR_LOGIN, this::scrape);
  }

  private CompletionStage<Reply> scrape(Request request) {
    String accept = request.header("Accept");
    return health.usage().handleAsync((usage, failure) -> new Scrape(this, usage).reply(accept));
  }
}
