package dev.rollcall.broker.internal.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.attachments.AttachmentStore;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.roster.Listing;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.roster.RosterWriter;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Usage;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What each account holds, and freeing it. For the operator alone. */
public record UsageRoutes(
    Database database,
    Tokens tokens,
    LogsLayer logs,
    MailStore mail,
    Roster roster,
    RosterWriter rosterWriter,
    InstantSource clock) {
  public void addTo(Router router) {
    router
        .get("/access/usage", Access.LOGIN, request -> usage().thenApply(Reply::json))
        .postLarge("/access/free", Access.LOGIN, this::free)
        .guard(
            route -> route.path().equals("/access/usage") || route.path().equals("/access/free"),
            UsageRoutes::requireOperator);
  }

  private static CompletionStage<?> requireOperator(Request head) {
    if (!head.caller().admission().operator()) {
      throw ErrorCode.NOT_ALLOWED.because(
          "Only the broker's operator may do that. Run it in the home that the broker runs from.");
    }
    return CompletableFuture.completedFuture(true);
  }

  /** The largest first. */
  private CompletableFuture<List<Usage>> usage() {
    return mail.bytesBySender().thenCompose(sent -> database.read(sql -> usage(sql, sent)));
  }

  private List<Usage> usage(Sql sql, Map<String, Long> sent) throws SQLException {
    Map<String, List<Listing>> sessions = sessions();
    Map<String, List<ProjectAccess.Held>> projects =
        tokens.projects().all(sql).stream()
            .collect(Collectors.groupingBy(ProjectAccess.Held::account));
    Map<String, Long> logBytes = logs.store(sql).bytesByAccount();
    Map<String, Long> mailFiles = attachments(sql).bytesByAccount(false);
    Map<String, Long> projectFiles = attachments(sql).bytesByAccount(true);
    Set<String> accounts = new TreeSet<>();
    Stream.of(sent, sessions, projects, logBytes, mailFiles, projectFiles)
        .forEach(map -> accounts.addAll(map.keySet()));

    List<Usage> all = new ArrayList<>();
    for (String account : accounts) {
      List<ProjectAccess.Held> held = projects.getOrDefault(account, List.of());
      all.add(
          new Usage(
              account,
              tokens
                  .store(sql)
                  .withId(account)
                  .map(Token::name)
                  .orElse(account.isEmpty() ? "anonymous" : account),
              sessions.getOrDefault(account, List.of()).size(),
              sent.getOrDefault(account, 0L) + mailFiles.getOrDefault(account, 0L),
              held.stream().map(ProjectAccess.Held::project).toList(),
              held.stream().mapToLong(ProjectAccess.Held::bytes).sum()
                  + projectFiles.getOrDefault(account, 0L),
              logBytes.getOrDefault(account, 0L)));
    }
    all.sort(
        Comparator.comparingLong(
                (Usage one) -> one.mailBytes() + one.projectBytes() + one.logBytes())
            .thenComparingInt(one -> one.sessions() + one.projects().size())
            .reversed());
    return all;
  }

  private AttachmentStore attachments(Sql sql) {
    return new AttachmentStore(sql, clock.millis());
  }

  private Map<String, List<Listing>> sessions() {
    return roster.list(null, clock.millis()).stream()
        .collect(Collectors.groupingBy(Listing::account));
  }

  /** Answers with what was freed. */
  private CompletionStage<Reply> free(Request request) {
    JsonNode json = request.json();
    List<String> names = json.path("accounts").valueStream().map(JsonNode::asText).toList();
    boolean everything = json.path("all").booleanValue();
    return usage()
        .thenCompose(
            all -> {
              List<Usage> chosen = named(names, all, everything);
              Map<String, List<Listing>> sessions = sessions();
              CompletableFuture<?> done = CompletableFuture.completedFuture(true);
              // One account a commit, so that mail gets its turn in between.
              for (Usage one : chosen) {
                sessions
                    .getOrDefault(one.account(), List.of())
                    .forEach(session -> rosterWriter.unregister(session.address()));
                if (one.mailBytes() > 0) {
                  done = done.thenCompose(before -> mail.evictAllFrom(one.account()));
                  done =
                      done.thenCompose(
                          before ->
                              database.transact(
                                  sql -> attachments(sql).releaseFrom(one.account(), false)));
                }
                if (everything) {
                  done =
                      done.thenCompose(before -> database.transact(sql -> deleteStored(sql, one)));
                }
              }
              return done.thenApply(last -> Reply.json(chosen));
            });
  }

  private boolean deleteStored(Sql sql, Usage usage) throws SQLException {
    for (String project : usage.projects()) {
      tokens.projects().delete(sql, project);
    }
    logs.store(sql).deleteIdentitiesOf(usage.account());
    attachments(sql).releaseFrom(usage.account(), true);
    return true;
  }

  private static List<Usage> named(List<String> names, List<Usage> all, boolean everything) {
    Map<String, List<Usage>> byName = new HashMap<>();
    for (Usage one : all) {
      byName.computeIfAbsent(Naming.fold(one.name()), name -> new ArrayList<>()).add(one);
    }
    all.forEach(one -> byName.put(one.account(), List.of(one)));
    Set<Usage> chosen = new LinkedHashSet<>();
    for (String name : names) {
      List<Usage> found = byName.get(Naming.fold(name));
      if (found == null) {
        throw ErrorCode.UNKNOWN_TOKEN.because(
            "No account " + name + " holds anything. `rollcall access usage` lists those that do.");
      } else if (found.size() > 1) {
        throw ErrorCode.AMBIGUOUS_TOKEN.because(
            "Several accounts are named %s: %s. Give one of those instead."
                .formatted(
                    name, found.stream().map(Usage::account).collect(Collectors.joining(", "))));
      }
      Usage one = found.get(0);
      chosen.add(
          everything
              ? one
              : new Usage(
                  one.account(), one.name(), one.sessions(), one.mailBytes(), List.of(), 0, 0));
    }
    return List.copyOf(chosen);
  }
}
