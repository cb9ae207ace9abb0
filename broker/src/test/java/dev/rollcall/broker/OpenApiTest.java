package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.testing.Decisions;
import dev.rollcall.broker.testing.LogWriter;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Profile;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Reassignment;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Holds {@code /openapi.json} to what the broker serves. */
class OpenApiTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final Address API = new Address(ALICE.pubkey(), "api");
  private static final String SHOP_POST = "POST /api/projects/shop";

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;
  private Description api;

  @BeforeEach
  void readTheDescription() {
    broker.settings.secrets(BrokerSecrets.in(folder));
    api = new Description(broker.connect().get("/openapi.json").expect(200).body());
  }

  @Test
  void namesEveryRouteAndNoOtherWithItsCredentials() {
    Map<String, List<String>> served =
        broker.running().routes().stream()
            .collect(
                Collectors.toMap(
                    route -> route.method() + " " + route.path(), OpenApiTest::credentialsOf));

    assertThat(api.credentials()).containsExactlyInAnyOrderEntriesOf(served);
  }

  @Test
  void everyOperationTakesAndAnswersWhatIsDescribed() {
    Wire alice = broker.connect();
    String login = Json.string(Login.sign(ALICE, "http://localhost", broker.clock.millis()));
    alice.bearer(api.call(alice, "POST /login", login).get("token").asText());

    useTheRelay(alice);
    api.call(alice, "GET /attachments/" + upload(alice) + "/0");
    api.call(alice, "POST /attachments/discard", "{'attachment_ids':['%s']}", upload(alice));
    useAProject(alice);
    useALog(alice);
    useTokens();
    Stream.of("/healthz", "/metrics", "/openapi.json")
        .forEach(path -> api.call(alice, "GET " + path));

    assertThat(api.untried()).isEmpty();
  }

  @Test
  void aRefusalIsTheDescribedProblem() {
    api.checkProblem(broker.connect().post("/send", "[]").expect(401));
  }

  private void useTheRelay(Wire alice) {
    String session = "{'pubkey':'%s','session_id':'api'}".formatted(ALICE.pubkey());
    api.call(alice, "POST /announce", session);
    assertThat(api.call(alice, "GET /roster?pubkey=" + ALICE.pubkey())).hasSize(1);
    api.call(alice, "POST /unregister", session);

    long expires = broker.clock.millis() + 1000;
    api.call(alice, "POST /send", "{'to':'%s','payload':{'n':1}}", API);
    api.call(alice, "POST /send", "[{'to':'%s','payload':2,'id':'a','expires':%d}]", API, expires);
    JsonNode page = api.call(alice, "POST /recv", "{'me':'%s','max':2,'wait_ms':0}", API);
    assertThat(page.get("messages")).hasSize(2);
    api.call(alice, "POST /ack", "{'me':'%s','ack':%s}", API, page.get("cursor"));
  }

  /** Returns the id of an empty file. */
  private String upload(Wire alice) {
    String id = Hex.random(16);
    api.call(alice, "POST /attachments", "{'files':[{'id':'%s','size':0}],'expires':0}", id);
    api.call(alice, "POST /attachments/" + id + "/0", "t".repeat(ChunkCipher.TAG_BYTES));
    return id;
  }

  private void useTokens() {
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    String token = secrets.asOperator(secrets.ownInvites().get(0)).orElseThrow().token();
    Wire operator = broker.connect().bearer(token).logIn(ALICE, broker.clock.millis());
    api.call(
        operator,
        "POST /access/invite",
        "{'purpose':'member','name':'bob','key':'%s','by':'alice'}",
        ALICE.pubkey());
    assertThat(api.call(operator, "GET /access")).hasSize(1);
    assertThat(api.call(operator, "POST /access/revoke", "{'name':'bob','keep':[]}")).hasSize(1);
    assertThat(api.call(operator, "GET /access/usage")).hasSize(1);
    api.call(operator, "POST /access/free", "{'accounts':['%s'],'all':false}", ALICE.pubkey());
  }

  private void useALog(Wire alice) {
    LogWriter<DeviceLog> log = new LogWriter<>(new DeviceLog(ALICE.pubkey()), broker.clock);
    String start = Json.string(log.write(DeviceLog.start("laptop"), ALICE.pubkey(), ALICE));
    api.call(alice, "POST /logs/append", start);
    api.call(alice, "POST /logs/read", "{'after':{'%s':0}}", ALICE.pubkey());
    api.call(alice, "GET /logs/signed");
    String sealed = log.key().seal(log.log.name(), Profile.CONTEXT, "{}");
    Profile profile = new Profile(ALICE.pubkey(), ALICE.pubkey(), 1, sealed);
    api.call(alice, "POST /profile", Json.string(profile.sign(ALICE)));
    api.call(alice, "GET /profile");

    LogWriter<MemberLog> vault = new LogWriter<>(new MemberLog(Hex.random(16)), broker.clock);
    List<Member> founder = List.of(new Member("alice", ALICE.pubkey(), Member.Role.ADMIN));
    Change found = MemberLog.start("vault", founder, identity -> log.log.sealingKey());
    api.call(alice, "POST /logs/append", Json.string(vault.write(found, ALICE.pubkey(), ALICE)));
    assertThat(api.call(alice, "GET /api/projects/vault/heads?stamp=0").get("heads")).hasSize(2);
    api.call(alice, "POST /api/projects/vault/reseal", "{'requests':[],'cards':{},'last':true}");
  }

  private void useAProject(Wire alice) {
    api.call(alice, "POST /api/projects", "{'name':'shop','member':'alice'}");
    api.call(alice, SHOP_POST + "/repository", "{'repo':'github.com/acme/shop'}");
    String bot = "{'name':'ci','pubkey':'%s','role':'bot'}";
    api.call(alice, SHOP_POST + "/invite", bot, SigningKey.generate().pubkey());
    api.call(alice, SHOP_POST + "/remove", "{'name':'ci','bot':true}");
    Wire asker = join(alice, "asker");
    Wire worker = join(alice, "worker");
    api.call(worker, "POST /api/heartbeat");
    api.call(worker, "POST /api/presence", "{'status':'idle'}");
    api.call(worker, "POST /api/author", "{'address':'%s'}", API);
    api.call(alice, "GET /api/projects/shop/author?address=" + API.toString().replace("#", "%23"));

    String id = useThePool(asker, worker);
    useTheBoard(alice, SHOP_POST + "/requests", "@alice", worker);
    useTheBoard(asker, "POST /api/requests", "asker", worker);
    useReservations(worker);
    useBroadcasts(asker, "POST /api/broadcasts", "asker", worker);
    useBroadcasts(alice, SHOP_POST + "/broadcasts", "@alice", worker);
    useAnAttachment(alice, asker);
    useASwarm(alice, worker);
    assertThat(api.call(alice, "GET /api/projects")).hasSize(1);
    List<String> views =
        List.of(
            "",
            "/members",
            "/agents?after=asker",
            "/agents/worker",
            "/log?since=1",
            "/requests?state=done&after=1",
            "/requests?for=worker",
            "/requests?ended=20",
            "/agents/worker?for=mail",
            "/requests/" + id,
            "/events?since=1");
    for (Wire reader : List.of(broker.connectAs(ALICE), worker)) {
      views.forEach(view -> api.call(reader, "GET /api/projects/shop" + view));
    }
    api.call(alice, SHOP_POST + "/agents/worker/release");
    api.call(alice, SHOP_POST + "/delete");
  }

  private void useBroadcasts(Wire author, String post, String from, Wire worker) {
    String id = Hex.random(16);
    SignedBroadcast pin =
        new SignedBroadcast(
            id,
            "shop",
            from,
            ALICE.pubkey(),
            broker.clock.millis(),
            true,
            true,
            null,
            "Stop",
            "",
            "");
    api.call(author, post, Json.string(pin.signedBy(ALICE)));
    api.call(worker, "POST /api/notices", "{}");
    api.call(worker, "POST /api/notices", "{'read':['%s']}", id);
    api.call(worker, "GET /api/projects/shop/broadcasts?pinned=true&before=1000");
    api.call(worker, "GET /api/projects/shop/broadcasts/" + id);
    api.call(author, post + "/" + id + "/unpin");
  }

  private void useReservations(Wire worker) {
    String one = "'reservations':[{'id':'%s','text':'a','despite':['asker']}]";
    api.call(
        worker, "POST /api/reservations", "{" + one + ",'ttl_ms':1000,'seen':0}", Hex.random(16));
    api.call(worker, "POST /api/reservations/edits", "{" + one + "}", Hex.random(16));
    assertThat(api.call(worker, "GET /api/projects/shop/reservations?since=0").get("changes"))
        .hasSize(2);
    api.call(worker, "POST /api/reservations/release", "{}");
    api.call(worker, "POST /api/reservations/wait", "{'since':0,'wait_ms':0}");
  }

  private void useASwarm(Wire admin, Wire worker) {
    String swarm = SHOP_POST + "/swarm";
    String controller = Hex.random(16);
    api.call(admin, swarm + "/settings", "{'quota':1,'caps':['review'],'dispatcher':'asker'}");
    api.call(admin, swarm + "/quota", "{'quota':2}");
    api.call(admin, swarm + "/bottleneck", "{'name':'review'}");
    api.call(worker, "POST /api/activity", "{'kind':'input','prompt':'Push?'}");
    JsonNode seen =
        api.call(admin, swarm + "/pass", "{'controller':'%s','interval_ms':1000}", controller);
    api.call(
        admin, swarm + "/decision", new Decisions(seen).retire("asker").launch("seat-1").json());
    Pubkey bot = SigningKey.generate().pubkey();
    api.call(admin, SHOP_POST + "/invite", "{'name':'seats','pubkey':'%s','role':'bot'}", bot);
    api.call(admin, swarm + "/seats", "{'name':'seat-1','bot':'%s'}", bot);
    api.call(admin, swarm + "/release", "{'controller':'%s'}", controller);
    api.call(admin, swarm + "/stop-seat", "{'name':'seat-1'}");
    Stream.of("/hold", "/resume", "/stop").forEach(verb -> api.call(admin, swarm + verb));
    api.call(admin, "GET /api/projects/shop/swarm");
    api.call(admin, "GET /api/projects/shop/swarm/snapshot");
  }

  /** Returns the id of a request that is done. */
  private String useThePool(Wire asker, Wire worker) {
    String id = api.call(asker, "POST /api/requests", posting()).get("id").asText();
    api.call(worker, "POST /api/wait", "{'as':'waiting','after':0,'wait_ms':0}");
    api.call(worker, "POST /api/news");
    api.call(worker, "POST /api/wake", "{'offered':['%s']}", id);
    JsonNode news = api.call(worker, "POST /api/notices", "{'ack':0,'offered':['%s']}", id);
    assertThat(news.get("notices")).hasSize(1);
    for (String move : List.of("claim", "renew")) {
      api.call(worker, "POST /api/requests/" + id + "/" + move);
    }
    api.call(worker, "POST /api/requests/" + id + "/complete", "{'result':'ok','failed':false}");
    String unwanted = api.call(asker, "POST /api/requests", posting()).get("id").asText();
    api.call(asker, "POST /api/requests/" + unwanted + "/cancel");
    return id;
  }

  private void useAnAttachment(Wire alice, Wire asker) {
    Posting plain = posting("asker");
    List<Attachment> files =
        List.of(new Attachment(upload(alice), "log", 0, Hex.random(32), Hex.random(32)));
    String list = Attachment.toText(files);
    Posting posting =
        new Posting(
            plain.id(),
            "shop",
            "asker",
            ALICE.pubkey(),
            "cap:none",
            "See",
            plain.ts(),
            plain.expires(),
            List.of(),
            plain.priority(),
            list);
    api.call(
        asker,
        "POST /api/requests",
        Json.string(Attachment.putIds(posting.sign(ALICE).put("attachments", list), files)));
    api.call(alice, "GET /api/projects/shop/attachments/" + files.get(0).id() + "/0");
  }

  private void useTheBoard(Wire author, String requests, String from, Wire worker) {
    Posting posting = posting(from);
    String one = requests + "/" + posting.id();
    api.call(author, requests, Json.string(posting.sign(ALICE)));
    api.call(worker, "POST /api/claim", "{'call':'%s'}", Hex.random(16));
    api.call(worker, "POST /api/requests/" + posting.id() + "/release", "{'reason':'No.'}");
    Reassignment again =
        new Reassignment(posting.hash(), 2, ALICE.pubkey(), "shop/worker", posting.expires());
    api.call(author, one + "/reassign", Json.string(again.sign(ALICE)));
    api.call(author, one + "/cancel");
  }

  private Wire join(Wire owner, String name) {
    String joining =
        "{'project':'shop','name':'%s','session':'s','caps':['review'],'card':'Hi','managed':true}";
    String handle = api.call(owner, "POST /api/join", joining, name).get("handle").asText();
    api.call(owner, "POST /api/resume", "{'handle':'%s'}", handle);
    return broker.connect().bearer(handle);
  }

  private String posting() {
    return Json.string(posting("asker").sign(ALICE));
  }

  private Posting posting(String from) {
    long now = broker.clock.millis();
    return new Posting(
        Hex.random(16), "shop", from, ALICE.pubkey(), "cap:review", "Look", now, now + 1000);
  }

  private static List<String> credentialsOf(Route route) {
    return switch (route.access()) {
      case PUBLIC -> List.of();
      case ACCESS_TOKEN -> List.of("accessToken");
      case ACCESS_TOKEN_OR_LOGIN -> List.of("accessToken", "login");
      case LOGIN -> List.of("login");
      case OWN_CREDENTIAL ->
          route.method().equals("GET") ? List.of("handle", "login") : List.of("handle");
    };
  }
}
