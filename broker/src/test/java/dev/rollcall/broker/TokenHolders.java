package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.LogWriter;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A broker that asks for a token, and those who hold one. */
abstract class TokenHolders {
  static final RelayUrl PROXY = RelayUrl.parse("https://relay.example");

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;
  BrokerSecrets secrets;
  DatabaseLocation database;
  private final SigningKey operatorsKey = SigningKey.generate();

  /** A key and the token that it logs in with. */
  final class Holder {
    final SigningKey key;
    final String token;

    Holder(SigningKey key, String token) {
      this.key = key;
      this.token = token;
    }

    Response tryLogIn() {
      return broker.connect().bearer(token).tryLogIn(key, PROXY.origin(), broker.clock.millis());
    }

    Wire wire() {
      return broker.connect().bearer(tryLogIn().expect(200).json().get("token").asText());
    }

    String mint(String purpose, String name, SigningKey line, String project) {
      String body = "{'purpose':'%s','name':'%s','key':'%s','by':'someone','project':%s}";
      return wire()
          .post(
              "/access/invite",
              body,
              purpose,
              name,
              line.pubkey(),
              project == null ? null : '"' + project + '"')
          .expect(200)
          .json()
          .get("token")
          .asText();
    }

    Holder invite(String name, String project) {
      return new Holder(
          SigningKey.generate(), mint("member", name, SigningKey.generate(), project));
    }

    Holder letIn(String name) {
      Holder invited = invite(name, null);
      invited.wire();
      return invited;
    }

    List<String> list() {
      return wire()
          .get("/access")
          .expect(200)
          .json()
          .valueStream()
          .map(grant -> grant.get("name").asText() + " by " + grant.get("by").asText())
          .toList();
    }

    Response revoke(String name, String... keep) {
      return wire().post("/access/revoke", Json.string(Map.of("name", name, "keep", keep)));
    }

    void create(String project) {
      wire().post("/api/projects", "{'name':'%s','member':'admin'}", project).expect(201);
    }

    Wire join(String agent) {
      Response joined =
          wire().post("/api/join", "{'project':'shop','session':'s','name':'%s'}", agent);
      return broker.connect().bearer(joined.expect(200).json().get("handle").asText());
    }

    Response announce(String session) {
      return wire().post("/announce", "{'pubkey':'%s','session_id':'%s'}", key.pubkey(), session);
    }

    Response send(Holder to, int bytes) {
      return wire()
          .post("/send", "{'to':'%s#a','payload':'%s'}", to.key.pubkey(), "x".repeat(bytes));
    }

    Response receive() {
      return wire().post("/recv", "{'me':'%s#a','wait_ms':0}", key.pubkey());
    }
  }

  /** An identity's devices. */
  final class Devices {
    final Holder first;
    final LogWriter<DeviceLog> log;

    Devices(Holder first) {
      this.first = first;
      log = new LogWriter<>(new DeviceLog(first.key.pubkey()), broker.clock);
      write(first, DeviceLog.start("first"));
    }

    void write(Holder by, Change change) {
      by.wire()
          .post("/logs/append", Json.string(log.write(change, first.key.pubkey(), by.key)))
          .expect(204);
    }

    Holder invite(Holder by, SigningKey line) {
      write(by, DeviceLog.inviteDevice(line.pubkey(), broker.clock.millis()));
      return new Holder(SigningKey.generate(), by.mint("device", "me", line, null));
    }

    Holder add(String name) {
      SigningKey line = SigningKey.generate();
      Holder device = invite(first, line);
      write(device, DeviceLog.accept(line, name));
      return device;
    }
  }

  DatabaseLocation database(Path in) {
    return DatabaseLocation.file(in.resolve("relay.db"));
  }

  @BeforeEach
  void askForAToken() {
    secrets = BrokerSecrets.in(folder.resolve("secrets"));
    database = database(folder);
    broker.settings.url(PROXY).secrets(secrets).database(database);
  }

  Holder operator() {
    broker.running();
    return new Holder(
        operatorsKey, secrets.asOperator(secrets.ownInvites().get(0)).orElseThrow().token());
  }

  Holder underShared() {
    broker.running();
    return new Holder(SigningKey.generate(), secrets.ownInvites().get(0).token());
  }

  /** A member of shop with everything under way. */
  final class Busy {
    final Wire idle;
    final Wire poll;
    final Wire stream;
    final Wire handle;
    final Wire handlesStream;

    Busy(Holder member) {
      idle = member.wire();
      String joining = "{'project':'shop','session':'s','name':'busy'}";
      String secret = idle.post("/api/join", joining).expect(200).json().get("handle").asText();
      handle = broker.connect().bearer(secret);
      handle.post("/api/heartbeat", "{}").expect(204);
      stream = follow(member.wire());
      handlesStream = follow(broker.connect().bearer(secret));
      poll = member.wire().start("/recv", "{'me':'%s#a','wait_ms':60000}", member.key.pubkey());
      await().until(() -> idle.get("/metrics").body().contains("rollcall_waiting_polls 1"));
    }

    private Wire follow(Wire wire) {
      wire.write(wire.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
      return wire;
    }

    void requireEnded() throws IOException {
      poll.read().expect(ErrorCode.LOGIN_REQUIRED);
      idle.post("/send", "[]").expect(ErrorCode.LOGIN_REQUIRED);
      handle.post("/api/heartbeat", "{}").expect(ErrorCode.HANDLE_EXPIRED);
      stream.readToEnd();
      assertThat(handlesStream.readToEnd()).contains("HANDLE_EXPIRED");
    }
  }
}
