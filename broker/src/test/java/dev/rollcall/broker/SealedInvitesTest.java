package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.testing.LogWriter;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sealed project's invites, whose tokens the broker can end although their log cannot. */
class SealedInvitesTest extends TokenHolders {
  private final LogWriter<MemberLog> log =
      new LogWriter<>(new MemberLog(Hex.random(16)), broker.clock);
  private final SigningKey line = SigningKey.generate();
  private Holder alice;
  private Holder carol;

  @BeforeEach
  void foundShop() {
    alice = operator().letIn("alice");
    carol = underShared();
    List<Member> members =
        List.of(
            new Member("alice", alice.key.pubkey(), Member.Role.ADMIN),
            new Member("carol", carol.key.pubkey(), Member.Role.MEMBER));
    write(alice, MemberLog.start("shop", members, identity -> identity)).expect(204);
  }

  @Test
  void aRemovedMemberDoesNotComeBackByASpareInvite() {
    SigningKey spare = SigningKey.generate();
    inviteBob(spare).wire();
    Holder bob = inviteBob(line);
    accept(bob, line).expect(204);

    write(alice, MemberLog.remove(bob.key.pubkey())).expect(204);

    accept(underShared(), spare).expect(ErrorCode.INVITE_USED);
    append(carol, log.all()).expect(ErrorCode.INVITE_USED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLogComesBackAfterARestoreAlthoughAUsedInviteWasRevoked(boolean removed) {
    Holder bob = inviteBob(line);
    Backups.backup(database, folder.resolve("backup"));
    accept(bob, line).expect(204);
    alice.revoke("bob").expect(200);
    if (removed) {
      write(alice, MemberLog.remove(bob.key.pubkey())).expect(204);
    }
    broker.stop();
    Backups.restore(folder.resolve("backup"), database);

    append(removed ? carol : alice, log.all()).expect(204);

    assertThat(alice.wire().get("/api/projects/shop/members").json()).hasSize(removed ? 2 : 3);
    bob.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  private Holder inviteBob(SigningKey invite) {
    write(
            alice,
            MemberLog.invite(invite.pubkey(), "bob", Member.Role.MEMBER, broker.clock.millis()))
        .expect(204);
    return new Holder(SigningKey.generate(), alice.mint("member", "bob", invite, "shop"));
  }

  private Response accept(Holder newcomer, SigningKey invite) {
    return write(newcomer, MemberLog.accept(invite, newcomer.key.pubkey()));
  }

  private Response write(Holder by, Change change) {
    return append(by, log.write(change, by.key.pubkey(), by.key));
  }

  private Response append(Holder by, ObjectNode body) {
    return by.wire().post("/logs/append", Json.string(body));
  }
}
