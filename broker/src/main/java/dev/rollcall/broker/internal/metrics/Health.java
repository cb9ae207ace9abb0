package dev.rollcall.broker.internal.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.protocol.ErrorCode;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** {@code /healthz}: whether the database answers in time. Thread-safe. */
public final class Health {
  /** Well within the usual timeout of a probe or a scrape, so that a hang is reported as that. */
  private static final int DATABASE_SECONDS = 2;

  private final MailStore mail;
  private @Nullable CompletableFuture<MailStore.Usage> asking;

  public Health(MailStore mail) {
    this.mail = mail;
  }

  public void addTo(Router router) {
    router.get(
        "/healthz",
        Access.PUBLIC,
        request -> usage().thenApply(usage -> Reply.json(Map.of("status", "ok"))));
  }

  /** Callers share the question that is under way, since anyone may ask, as often as they like. */
  synchronized CompletableFuture<MailStore.Usage> usage() {
    if (asking == null || asking.isDone()) {
      asking =
          mail.usage()
              .orTimeout(DATABASE_SECONDS, SECONDS)
              .exceptionallyCompose(failure -> CompletableFuture.failedFuture(explain(failure)));
    }
    return asking;
  }

  private static Throwable explain(Throwable failure) {
    return failure instanceof TimeoutException
        ? ErrorCode.STORAGE_FAILED.because(
            "The broker's database has not answered for "
                + DATABASE_SECONDS
                + " seconds. Check that it runs.")
        : failure;
  }
}
