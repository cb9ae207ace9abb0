package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.access.RepositoryAccess;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Projects;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Making a project, and saying who is in it. */
record MemberRoutes(Ledger ledger, Callers callers, RepositoryAccess access) {
  void addTo(Router router) {
    router
        .get("/api/projects", Access.LOGIN, this::list)
        .post("/api/projects", Access.LOGIN, this::create)
        .get(
            "/api/projects/{project}",
            Access.OWN_CREDENTIAL,
            request -> callers.asReader(request, (tx, caller) -> Reply.json(caller.info())))
        .get("/api/projects/{project}/members", Access.OWN_CREDENTIAL, this::members)
        .post("/api/projects/{project}/repository", Access.LOGIN, this::repository)
        .post("/api/projects/{project}/invite", Access.LOGIN, this::invite)
        .post("/api/projects/{project}/remove", Access.LOGIN, this::remove)
        .post("/api/projects/{project}/delete", Access.LOGIN, this::delete);
  }

  private CompletionStage<Reply> list(Request request) {
    Pubkey device = request.caller().requireKey();
    return ledger.read(
        tx -> {
          Pubkey key = tx.identityOf(device);
          List<ProjectInfo> own = new ArrayList<>();
          for (StoredProject project : tx.projects().of(key)) {
            own.add(tx.members().withKey(project, key).orElseThrow().info());
          }
          return Reply.json(own);
        });
  }

  private CompletionStage<Reply> create(Request request) {
    JsonNode json = request.json();
    String name = ProjectNames.project(Json.text(json, "name"));
    String member = ProjectNames.member(Json.text(json, "member"));
    Pubkey device = request.caller().requireKey();
    AccessLevel minimum = Objects.requireNonNullElse(minAccess(json), AccessLevel.WRITE);
    Function<StoredProject.@Nullable Repo, CompletableFuture<Reply>> create =
        repo ->
            ledger.transactUnder(
                Database.GENERAL,
                tx -> {
                  Member creator = new Member(member, tx.identityOf(device), Member.Role.ADMIN);
                  String id = Hex.random(16);
                  return Reply.json(
                      201,
                      tx.projects()
                          .create(id, name, creator, request.caller().account(), repo, minimum)
                          .info());
                });
    return json.hasNonNull("repo")
        ? describeRepository(request, json).thenCompose(create)
        : create.apply(null);
  }

  /** The caller must be an admin before the code host is asked, and still be one after. */
  private CompletionStage<Reply> repository(Request request) {
    String toDoWhat = "set its repository";
    return callers
        .asMember(request, (tx, caller) -> caller.requireAdmin(toDoWhat))
        .thenCompose(admin -> describeRepository(request, request.json()))
        .thenCompose(
            repo ->
                callers.asMember(
                    request,
                    (tx, caller) -> {
                      AccessLevel minimum =
                          Objects.requireNonNullElse(
                              minAccess(request.json()), caller.project().minAccess());
                      tx.projects().setRepository(caller.requireAdmin(toDoWhat), repo, minimum);
                      return Reply.json(
                          tx.members()
                              .admit(caller.project().name(), caller.member().pubkey())
                              .info());
                    }));
  }

  private CompletableFuture<StoredProject.Repo> describeRepository(Request request, JsonNode json) {
    return access.describe(
        Repository.parse(Json.text(json, "repo")), Inputs.repoToken(request, json));
  }

  private static @Nullable AccessLevel minAccess(JsonNode json) {
    return json.hasNonNull("min_access") ? AccessLevel.parse(Json.text(json, "min_access")) : null;
  }

  private CompletionStage<Reply> members(Request request) {
    return callers.asReader(
        request, (tx, caller) -> Reply.json(tx.members().current(caller.project())));
  }

  private CompletionStage<Reply> invite(Request request) {
    return callers.asMember(
        request,
        (tx, caller) -> {
          caller.requireAdmin("let others in").project().requireReadable();
          JsonNode json = request.json();
          Member member =
              new Member(
                  ProjectNames.member(Json.text(json, "name")),
                  Pubkey.parse(Json.text(json, "pubkey")).requireUsable(),
                  Inputs.choice(json, "role", Member.Role.class));
          tx.members().invite(caller.project(), member);
          return Reply.json(member);
        });
  }

  private CompletionStage<Reply> remove(Request request) {
    return callers.asMember(
        request,
        (tx, caller) -> {
          caller.project().requireReadable();
          JsonNode json = request.json();
          StoredMember leaving =
              tx.members().named(caller.project(), ProjectNames.member(Json.text(json, "name")));
          if (json.path("bot").booleanValue() && leaving.member().role() != Member.Role.BOT) {
            throw ErrorCode.UNKNOWN_MEMBER.because(
                leaving.quotedName()
                    + " is not a bot. `rollcall project remove` removes a person.");
          }
          tx.members().remove(leaving, caller);
          return Reply.json(leaving.member());
        });
  }

  private CompletionStage<Reply> delete(Request request) {
    if (request.caller().admission().operator()) {
      String name = Callers.projectIn(request);
      return ledger.transact(
          name,
          tx -> {
            tx.projects()
                .delete(tx.projects().named(name).orElseThrow(() -> Projects.unknown(name)));
            return Reply.noContent();
          });
    }
    return callers.asMember(
        request,
        (tx, caller) -> {
          caller.requireAdmin("delete it");
          tx.projects().delete(caller.project());
          return Reply.noContent();
        });
  }
}
