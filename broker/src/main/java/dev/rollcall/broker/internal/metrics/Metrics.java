package dev.rollcall.broker.internal.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.HttpServer;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.mailbox.LongPolls;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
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
    MailStore mail,
    MailLimits limits,
    LongPolls polls,
    HttpServer server,
    CommitTimes commits,
    InstantSource clock) {
  /** Well within a scrape's usual timeout, so that a stuck database is reported as that. */
  private static final int DATABASE_SECONDS = 3;

  public void addTo(Router router) {
    router.get("/metrics", Access.ACCESS_TOKEN_OR_LOGIN, this::scrape);
  }

  private CompletionStage<Reply> scrape(Request request) {
    String accept = request.header("Accept");
    return mail.usage()
        .orTimeout(DATABASE_SECONDS, SECONDS)
        .handleAsync((usage, failure) -> new Scrape(this, usage).reply(accept));
  }
}
