package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.CodeHostStub;
import dev.rollcall.broker.testing.CodeHostStub.Answer;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joined;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Membership by a code host's word, against a stub of each. */
class RepositoryAccessTest {
  private static final long MINUTE = 60_000;
  private static final String GITHUB = ",'repo':'git@GitHub.com:Acme/Shop.git'";

  private static final String PROVED = GITHUB + ",'repo_token':'alice'";

  @RegisterExtension final TestBroker broker = new TestBroker();
  @RegisterExtension final CodeHostStub host = new CodeHostStub();
  private final Shop shop = new Shop(broker);
  private final SigningKey bob = SigningKey.generate();
  private Path folder;

  DatabaseLocation database(Path in) {
    return DatabaseLocation.file(in.resolve("relay.db"));
  }

  @BeforeEach
  void bothHosts(@TempDir Path scratch) {
    folder = scratch;
    broker
        .settings
        .database(database(folder))
        .secrets(BrokerSecrets.in(folder.resolve("secrets")))
        .codeHost("github", host.url())
        .codeHost("gitlab", host.url() + "/gitlab");
    host.access.put("bob", "push");
    host.access.put("alice", "admin");
  }

  @ParameterizedTest
  @CsvSource({
    "github, write, push, true, 200", "github, write, triage, true, 404",
        "github, maintain, admin, true, 200",
    "github, read, pull, true, 200", "github, read, pull, false, 404",
        "gitlab, write, 30, true, 200",
    "gitlab, write, 20, true, 404", "gitlab, read, 10, true, 404", "gitlab, admin, 50, true, 200"
  })
  void admitsAtTheMinimumLevel(
      String site, String minimum, String level, boolean isPrivate, int status) {
    shop.create(",'repo':'https://%s.com/acme/shop','min_access':'%s'".formatted(site, minimum));
    host.access.put("bob", level);
    host.isPrivate = isPrivate;
    join(bob, "bob").expect(status);
    assertThat(shop.get("/members").findValuesAsText("name").contains("bob"))
        .isEqualTo(status == 200);
  }

  @Test
  void checksEveryFifteenMinutesAndRemovesWhoeverLostAccess() {
    Shop.Agent agent =
        shop.agentFrom(
            bob, shop.create(GITHUB).tryJoin(bob, "api", ",'repo_token':'bob','card':'Kept'"));
    awaitCheckAfter(15 * MINUTE);
    agent.heartbeat().expect(204);
    shop.restart();
    host.access.put("bob", "pull");
    awaitThreeChecks();
    assertThat(awaitRevocation(agent))
        .contains(
            "Your access to https://github.com/acme/shop is read, and the project needs write");

    assertThat(join(bob, "bob").expect(ErrorCode.ACCESS_REVOKED)).contains("This token fails too");
    shop.as(shop.alice).get("/api/projects/shop/agents/api?for=mail").expect(200);
    host.access.put("bob", "push");
    join(bob, "bob").expect(200);
    assertThat(shop.get("/agents/api").get("card").asText()).isEqualTo("Kept");
  }

  @Test
  void anOutageRemovesNobodyAndIsCheckedAgainAfterFiveMinutes() {
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    host.overrides.put("*", new Answer(503, "Unavailable"));
    awaitCheckAfter(15 * MINUTE);
    agent.heartbeat().expect(204);
    host.overrides.put("*", new Answer(429, "Retry later"));
    awaitCheckAfter(5 * MINUTE);
    join(bob, "bob").expect(200);
    awaitCheckSoonAfter(3 * 24 * 60 * MINUTE);
    awaitCheckAfter(5 * MINUTE);
    assertThat(shop.get("/members")).hasSize(2);
    assertThat(shop.events("access_unchecked"))
        .singleElement()
        .asString()
        .contains("is limiting requests");
  }

  @Test
  void eachAnswerGetsItsVerdictAndNoneAdmitsAnyone() {
    shop.create(PROVED);
    ErrorCode unsure = ErrorCode.CODE_HOST_UNAVAILABLE;
    Map<Answer, ErrorCode> verdicts =
        Map.of(
            new Answer(500, "{}"), unsure,
            new Answer(200, "<html>"), unsure,
            new Answer(200, "{'id':7}"), unsure,
            new Answer(403, "{}", "x-ratelimit-remaining", "0", "X-GitHub-SSO", "required"), unsure,
            new Answer(403, "{'message':'You have exceeded a secondary rate limit'}"), unsure,
            new Answer(
                    301,
                    "{}",
                    "Location",
                    host.url().replace("127.0.0.1", "localhost") + "/repositories/7"),
                unsure,
            new Answer(401, "{}"), ErrorCode.NO_REPO_ACCESS,
            new Answer(404, "{}"), ErrorCode.NO_REPO_ACCESS,
            new Answer(403, "{}", "X-GitHub-SSO", "required"), ErrorCode.NO_REPO_ACCESS,
            new Answer(403, "{'error':'insufficient_scope'}"), ErrorCode.NO_REPO_ACCESS);
    verdicts.forEach(
        (answer, code) -> {
          host.overrides.put("/repos/acme/shop", answer);
          host.paths.clear();
          joinByRepository().expect(code);
          assertThat(host.paths).doesNotContain("/repositories/7");
          host.overrides.put("/repositories/7", answer);
          join(bob, "bob").expect(ErrorCode.UNKNOWN_PROJECT);
        });

    host.overrides.clear();

    host.overrides.put(
        "/repos/acme/shop", new Answer(301, "{}", "Location", host.url() + "/repositories/7"));
    assertThat(joinByRepository().expect(200).json().get("project").asText()).isEqualTo("shop");
  }

  @Test
  void anUnexplainedRefusalKeepsAccessForADay() {
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    host.overrides.put("*", new Answer(403, "{'message':'Account suspended'}"));
    shop.pass(15 * MINUTE);
    await().until(() -> shop.events("access_in_doubt").size() == 1);
    awaitCheckSoonAfter(24 * 60 * MINUTE - 5 * MINUTE);
    assertThat(shop.get("/members")).hasSize(2);
    shop.pass(5 * MINUTE);
    assertThat(awaitRevocation(agent)).contains("could not be checked for a day");
  }

  @Test
  void anInviteMakesUpForALowLevelButNotForADeadToken() {
    shop.create(GITHUB).invite("bob", bob, "member");
    join(bob, "wrong").expect(200);
    host.access.put("bob", "pull");
    Shop.Agent agent = shop.agentFrom(bob, join(bob, "bob"));
    awaitCheckAfter(15 * MINUTE);
    agent.heartbeat().expect(204);
    host.access.clear();
    awaitThreeChecks();
    assertThat(awaitRevocation(agent)).contains("does not accept the token");
  }

  @Test
  void anAdminsRemovalHoldsAgainstTheAccountAndANamesakeRepositoryOpensNothing() {
    shop.create(GITHUB);
    join(bob, "bob").expect(200);
    SigningKey laptop = SigningKey.generate();
    shop.tryJoin(laptop, "web", ",'repo_token':'bob'").expect(200);
    assertThat(shop.get("/agents/web").get("owner").asText()).matches("bob-[0-9a-f]{6}");

    shop.remove("bob").expect(200);
    assertThat(shop.get("/members").findValuesAsText("name")).containsExactly("alice");
    shop.tryJoin(laptop, "web", ",'repo_token':'bob'").expect(ErrorCode.ACCESS_REVOKED);
    shop.as(shop.alice)
        .get("/api/projects/shop/agents/web?for=mail")
        .expect(ErrorCode.UNKNOWN_AGENT);
    join(bob, "bob").expect(ErrorCode.ACCESS_REVOKED);
    join(SigningKey.generate(), "bob").expect(ErrorCode.UNKNOWN_PROJECT);
    host.access.put("eve", "admin");
    host.repoId = 8;
    join(SigningKey.generate(), "eve").expect(ErrorCode.UNKNOWN_PROJECT);
  }

  @Test
  void anInviteLeadsFromARepositoryOnlyToAProjectThatTheJoinerAccepted() {
    shop.create(PROVED).invite("bob", bob, "member");
    String join = "{'repo':'github.com/acme/shop','session':'s','name':'api','accepted':[%s]%s}";
    String id = "'" + shop.get("").get("id").asText() + "'";

    assertThat(
            shop.as(bob)
                .post("/api/join", join.formatted("", ""))
                .expect(ErrorCode.UNKNOWN_PROJECT))
        .contains("never named");
    shop.as(bob).post("/api/join", join.formatted(id, "")).expect(200);
    shop.as(bob).post("/api/join", join.formatted("", ",'repo_token':'bob'")).expect(200);
    shop.as(shop.alice)
        .post("/api/join", join.formatted("", "").replace("'api'", "'lead'"))
        .expect(200);
  }

  @Test
  void aStrangersProjectIsNotFoundByARepositoryThatTheyCannotRead() {
    Wire eve = shop.as(SigningKey.generate());
    eve.post("/api/projects", "{'name':'decoy','member':'eve'" + GITHUB + "}").expect(201);
    eve.post(
            "/api/projects/decoy/invite",
            "{'name':'bob','pubkey':'%s','role':'admin'}",
            bob.pubkey())
        .expect(200);
    host.access.put("eve", "pull");
    host.isPrivate = false;
    String proof = "{'repo_token':'eve'" + GITHUB + "}";
    eve.post("/api/projects/decoy/repository", proof).expect(ErrorCode.NO_REPO_ACCESS);
    joinByRepository().expect(ErrorCode.UNKNOWN_PROJECT);
    joinIn("github.com/acme/shop", bob, null).expect(ErrorCode.UNKNOWN_PROJECT);

    shop.create(GITHUB);
    joinByRepository().expect(ErrorCode.UNKNOWN_PROJECT);
    joinIn("github.com/acme/shop", shop.alice, "alice").expect(200);
    assertThat(joinByRepository().expect(200).json().get("project").asText()).isEqualTo("shop");

    host.access.put("eve", "push");
    eve.post("/api/projects/decoy/repository", proof).expect(200);
    assertThat(joinByRepository().expect(ErrorCode.AMBIGUOUS_PROJECT)).contains("decoy, shop");
  }

  @Test
  void falseDenialsShutAMemberOutOnlyUntilTheNextGoodAnswer() {
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    String id = agent.post("cap:work");
    Answer denial = new Answer(401, "{}");
    host.overrides.put("*", denial);
    awaitCheckAfter(15 * MINUTE);
    awaitCheckAfter(MINUTE);
    host.overrides.clear();
    awaitCheckAfter(MINUTE);
    host.overrides.put("*", denial);
    agent.heartbeat().expect(204);
    awaitCheckAfter(15 * MINUTE);
    awaitCheckAfter(MINUTE);
    agent.heartbeat().expect(204);
    awaitCheckAfter(MINUTE);
    agent.heartbeat().expect(ErrorCode.ACCESS_REVOKED);
    assertThat(shop.stateOf(id)).isEqualTo("open");

    shop.restart();
    host.overrides.clear();
    awaitCheckAfter(5 * MINUTE);
    agent.heartbeat().expect(204);
    assertThat(shop.get("/members")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDayWithoutAGoodAnswerOrAnAdminsWordMakesASuspensionFinal(boolean byAnAdmin) {
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    String id = agent.post("cap:work");
    host.access.remove("bob");
    awaitThreeChecks();
    awaitCheckSoonAfter(24 * 60 * MINUTE - 5 * MINUTE);
    assertThat(shop.stateOf(id)).isEqualTo("open");
    if (byAnAdmin) {
      shop.remove("bob").expect(200);
    } else {
      awaitCheckAfter(5 * MINUTE);
    }

    host.access.put("bob", "push");
    host.paths.clear();
    shop.pass(15 * MINUTE);
    broker.running().catchUp();
    assertThat(host.paths).isEmpty();
    assertThat(shop.stateOf(id)).isEqualTo("cancelled");
    agent.heartbeat().expect(ErrorCode.ACCESS_REVOKED);
  }

  @Test
  void aRateLimitIsWaitedOutButAQuotaThatStaysSpentKeepsNobodyIn() {
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    host.overrides.put("*", new Answer(429, "{}", "Retry-After", "1200"));
    awaitCheckAfter(15 * MINUTE);
    String reset = String.valueOf((broker.clock.millis() + 60 * MINUTE) / 1000);
    host.overrides.put(
        "*", new Answer(403, "{}", "x-ratelimit-remaining", "0", "x-ratelimit-reset", reset));
    awaitCheckAfter(20 * MINUTE);
    awaitCheckAfter(40 * MINUTE);
    awaitCheckSoonAfter(24 * 60 * MINUTE);
    assertThat(awaitRevocation(agent)).contains("used up its rate limit");
  }

  @ParameterizedTest
  @CsvSource({
    "the acme organization has an IP allow list enabled, CODE_HOST_UNAVAILABLE, broker's address",
    "acme forbids access via a personal access token (classic), NO_REPO_ACCESS, policy",
    "Resource not accessible by integration, NO_REPO_ACCESS, an app's",
    "insufficient_granular_scope, NO_REPO_ACCESS, fine-grained"
  })
  void aCommonRefusalGetsItsOwnAdvice(String said, ErrorCode code, String advice) {
    host.overrides.put("*", new Answer(403, "{'message':'" + said + "'}"));
    assertThat(joinByRepository().expect(code)).contains(advice);
  }

  @ParameterizedTest
  @CsvSource({"github.com, push", "gitlab.com, 30"})
  void aRenameIsFollowedEvenIfTheOldNameIsUsedAgain(String site, String level) {
    host.access.putAll(Map.of("alice", level, "bob", level));
    shop.create(",'repo':'https://%s/acme/shop','repo_token':'alice'".formatted(site));
    Shop.Agent agent = shop.agentFrom(bob, join(bob, "bob"));
    host.name = "acme/store";
    awaitCheckAfter(15 * MINUTE);
    agent.heartbeat().expect(204);
    assertThat(shop.get("").get("repo").asText()).endsWith("/acme/store");
    joinIn(site + "/acme/shop", bob, null).expect(200);

    host.name = "acme/mall";
    joinIn(site + "/acme/mall", SigningKey.generate(), "bob").expect(200);
    assertThat(shop.events("repository_changed")).hasSize(2);
  }

  @Test
  void anAdminChangesTheRepositoryAndNoTokenGoesToAnotherHost() {
    Shop.Agent agent = shop.create(PROVED).agentFrom(bob, join(bob, "bob"));
    String route = "/api/projects/shop/repository";
    String moved = "{'repo':'https://gitlab.com/acme/shop','min_access':'planner'}";
    shop.as(bob).post(route, moved).expect(ErrorCode.NOT_ALLOWED);
    host.paths.clear();
    assertThat(shop.as(shop.alice).post(route, moved).expect(200).body())
        .contains("\"min_access\":\"read\"", "\"repo_proved\":false");

    shop.pass(15 * MINUTE);
    broker.running().catchUp();
    assertThat(awaitRevocation(agent)).contains("has moved to https://gitlab.com/");
    Stream.of("gitlab.com/acme/shop", "elsewhere.invalid/acme/shop")
        .forEach(
            repo ->
                assertThat(
                        joinIn(repo, SigningKey.generate(), "ghp_x")
                            .expect(404)
                            .json()
                            .has(Joined.TOKEN_UNUSED))
                    .isTrue());
    assertThat(host.paths).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "www.github.com/acme/shop/tree/main, push, ssh.github.com:443/acme/shop.git",
    "gitlab.com/gitlab/acme/shop, 30, altssh.gitlab.com:acme/shop.git"
  })
  void aRepositoryIsTheSameInABrowserAndOverSsh(String page, String level, String remote) {
    host.access.putAll(Map.of("alice", level, "bob", level));
    shop.create(",'repo':'https://%s','repo_token':'alice'".formatted(page));
    joinIn(remote, shop.alice, null).expect(200);
    joinIn(remote, bob, "bob").expect(200);
  }

  @Test
  void noFileHoldsATokenOrAHandleAndNoRequestNamesAHost() throws IOException {
    shop.as(shop.alice)
        .post("/api/projects", "{'name':'x','member':'a','repo':'https://elsewhere.invalid/a/b'}")
        .expect(ErrorCode.BAD_URL);
    host.access.put("a-secret-token", "push");
    host.overrides.put("/user", new Answer(200, "{'id':1,'login':'bob'}"));
    Shop.Agent agent = shop.create(GITHUB).agentFrom(bob, join(bob, "a-secret-token"));
    Backups.backup(database(folder), folder.resolve("backup.db"));
    String stored = Files.readString(folder.resolve("backup.db"), StandardCharsets.ISO_8859_1);
    assertThat(stored)
        .contains("github.com/acme/shop")
        .doesNotContain(
            "a-secret-token",
            agent.handle,
            Files.readString(folder.resolve("secrets/token-key")).strip());
  }

  @Test
  void aDamagedKeyThatStopsTheChecksIsLogged() throws IOException {
    shop.create(GITHUB).agentFrom(bob, join(bob, "bob"));
    shop.restart();
    Files.writeString(folder.resolve("secrets/token-key"), "damaged");
    PrintStream stderr = System.err;
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, StandardCharsets.UTF_8));
    try {
      shop.pass(15 * MINUTE);
      broker.running();

      await().until(() -> logged.toString(StandardCharsets.UTF_8).contains("token-key must hold"));
    } finally {
      System.setErr(stderr);
    }
  }

  private Response join(SigningKey key, String token) {
    return shop.tryJoin(key, "api", ",'repo_token':'" + token + "'");
  }

  private Response joinByRepository() {
    return shop.as(bob)
        .post("/api/join", "{'session':'s','name':'api','repo_token':'bob'" + GITHUB + "}");
  }

  private Response joinIn(String repo, SigningKey key, String token) {
    return shop.as(key)
        .post(
            "/api/join",
            "{'session':'s','name':'%s','repo':'%s','repo_token':%s}",
            key.pubkey().abbreviated().substring(0, 6),
            repo,
            token == null ? "null" : Json.string(token));
  }

  private void awaitThreeChecks() {
    Stream.of(15 * MINUTE, MINUTE, MINUTE).forEach(this::awaitCheckAfter);
  }

  /** Holds that the host is not asked a moment early, and then is. */
  private void awaitCheckAfter(long millis) {
    int before = host.paths.size();
    shop.pass(millis - 1);
    broker.running().catchUp();
    assertThat(host.paths).hasSize(before);
    awaitCheckSoonAfter(1);
  }

  private void awaitCheckSoonAfter(long millis) {
    int before = host.paths.size();
    shop.pass(millis);
    broker.running().catchUp();
    assertThat(host.paths).hasSizeGreaterThan(before);
  }

  private static String awaitRevocation(Shop.Agent agent) {
    return await()
        .until(agent::heartbeat, reply -> reply.status() == 403)
        .expect(ErrorCode.ACCESS_REVOKED);
  }
}
