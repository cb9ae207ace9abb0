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
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Membership by a code host's word, against a stub of each. */
class RepositoryAccessTest {
  private static final long MINUTE = 60_000;
  private static final String GITHUB = ",'repo':'git@GitHub.com:Acme/Shop.git'";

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
        .codeHost("gitlab", host.url());
    host.access.put("bob", "push");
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
    awaitCheckAfter(15 * MINUTE);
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
  }

  @Test
  void eachAnswerGetsItsVerdictAndNoneAdmitsAnyone() {
    shop.create(GITHUB);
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
          joinByRepository().expect(code);
          join(bob, "bob").expect(ErrorCode.UNKNOWN_PROJECT);
        });
    assertThat(host.paths).doesNotContain("/repositories/7");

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
    awaitCheckAfter(15 * MINUTE);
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
  void aStrangersInviteDoesNotDivertAJoinByRepository() {
    shop.create(GITHUB);
    Wire eve = shop.as(SigningKey.generate());
    eve.post("/api/projects", "{'name':'decoy','member':'eve'" + GITHUB + "}").expect(201);
    eve.post(
            "/api/projects/decoy/invite",
            "{'name':'bob','pubkey':'%s','role':'member'}",
            bob.pubkey())
        .expect(200);

    assertThat(joinByRepository().expect(ErrorCode.AMBIGUOUS_PROJECT)).contains("decoy, shop");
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

  private Response join(SigningKey key, String token) {
    return shop.tryJoin(key, "api", ",'repo_token':'" + token + "'");
  }

  private Response joinByRepository() {
    return shop.as(bob)
        .post("/api/join", "{'session':'s','name':'api','repo_token':'bob'" + GITHUB + "}");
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
