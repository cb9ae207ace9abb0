package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.ProjectLogs;
import dev.rollcall.client.internal.projects.ProjectPin;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Repository;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Gets a session its handle, and shows a card or a code host's token to no broker that needs none.
 */
record Joiner(ProjectsClient client) {
  void byName(String project, Joining joining) {
    Optional<Relay> usedAt =
        client.logs().pin(project).flatMap(pin -> Brokers.at(client.relays(), pin.relay()));
    if (joining.repoToken() != null && usedAt.isPresent()) {
      byName(List.of(usedAt.get()), project, joining);
    } else {
      atAnyRelay(
          joining, asked -> byName(Brokers.mayHave(client.relays(), project), project, asked));
    }
  }

  /** Joins the project of the first that has one. */
  void byRepository(List<Repository> repositories, Joining joining) {
    atAnyRelay(joining, asked -> byFirstRepository(repositories, asked));
  }

  /** Any relay can claim to have a project, so a search among several shows none the token. */
  private void atAnyRelay(Joining joining, Consumer<Joining> search) {
    boolean withheld = joining.repoToken() != null && client.relays().all().size() > 1;
    try {
      search.accept(withheld ? joining.withRepoToken(null) : joining);
    } catch (RollcallException e) {
      throw withheld && ProjectLogs.saysNoMember(e)
          ? e.code()
              .because(
                  e.getMessage()
                      + " This home has several relays, so none was shown your token. To show it to the project's, join once with ROLLCALL_URL set to that one alone.",
                  e)
          : e;
    }
  }

  private void byName(List<Relay> candidates, String project, Joining joining) {
    join(
        candidates,
        joining,
        relay -> {
          Joined joined = postSealingCard(relay, project, joining);
          if (!joined.project().equals(project)) {
            throw notAskedFor(joined);
          }
          return joined;
        });
  }

  private void byFirstRepository(List<Repository> repositories, Joining joining) {
    RollcallException failure =
        ErrorCode.UNKNOWN_PROJECT.because(
            "There is no repository to find a project by. Name the project.");
    // A token is for one code host: once that has been shown it, no other may be.
    String tokensHost = null;
    for (int i = 0; i < repositories.size(); i++) {
      Repository repo = repositories.get(i);
      try {
        boolean mayShow = tokensHost == null || tokensHost.equals(repo.host());
        Joining asked = mayShow ? joining : joining.withRepoToken(null);
        join(Brokers.answeringFirst(client.relays()), asked, relay -> post(relay, repo, asked));
        return;
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.UNKNOWN_PROJECT && e.code() != ErrorCode.NO_REPO_ACCESS) {
          throw e;
        }
        if (tokensHost == null && !e.extras().containsKey(Joined.TOKEN_UNUSED)) {
          tokensHost = repo.host();
          failure = e;
        } else if (i == 0 || e.extras().containsKey(Joined.NOT_ACCEPTED)) {
          failure = e;
        }
      }
    }
    throw failure;
  }

  private void join(List<Relay> candidates, Joining joining, Function<Relay, Joined> post) {
    Brokers.firstThat(
        candidates,
        relay -> {
          relay.require(Feature.NEWS_FACTS);
          Joined joined = post.apply(relay);
          if (!joined.name().equals(joining.name())) {
            throw notAskedFor(joined);
          }
          if (!client.logs().refresh(relay, joined.project()).id().equals(joined.projectId())) {
            throw ErrorCode.RELAY_REFUSED.because(
                "The broker gave a handle of another project than " + joined.project() + ".");
          }
          client.link().become(joined, relay);
          return joined;
        });
  }

  private Joined postSealingCard(Relay relay, String project, Joining joining) {
    ProjectLogs logs = client.logs();
    String card = joining.card();
    try {
      if (logs.refresh(relay, project).isSealed()) {
        // It has no repository.
        Joining bare = joining.withRepoToken(null);
        return card == null
            ? post(relay, project, bare)
            : logs.sealing(
                relay,
                project,
                texts ->
                    post(relay, project, bare.withCard(texts.seal("card/" + bare.name(), card))));
      }
    } catch (RollcallException e) {
      if (!ProjectLogs.saysNoMember(e) || logs.sealedPin(project).isPresent()) {
        throw e;
      }
      // Only a token lets a stranger in, and only into a readable project.
      if (joining.repoToken() == null && card != null) {
        // For the broker's own words on what is lacking.
        post(relay, project, joining.withCard(null));
        throw e;
      }
    }
    return post(relay, project, joining);
  }

  private Joined post(Relay relay, String project, Joining joining) {
    return post(relay, joining.toJson().put("project", project));
  }

  private Joined post(Relay relay, Repository repo, Joining joining) {
    ObjectNode body = joining.toJson().put("repo", repo.toString());
    if (!client.hasTokenForAnyProject()) {
      body.putPOJO(
          "accepted", client.logs().store().read(sql -> ProjectPin.acceptedAt(sql, relay.url())));
    }
    return post(relay, body);
  }

  private Joined post(Relay relay, ObjectNode body) {
    Brokers.requireSafeFor(Json.optionalText(body, "repo_token"), relay);
    body.put("session", client.self().address().sessionId());
    return relay.call(Relay.Call.post("/api/join", body), Joined.class);
  }

  private static RollcallException notAskedFor(Joined joined) {
    return ErrorCode.RELAY_REFUSED.because(
        "The broker answered with " + joined + ", which was not asked for.");
  }
}
