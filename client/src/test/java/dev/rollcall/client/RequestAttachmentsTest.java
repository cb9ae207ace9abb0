package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Attachments.Fetched;
import dev.rollcall.client.Attachments.Wanted;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Files beside requests and results, through all that can become of those. */
class RequestAttachmentsTest {
  private static final long CAP = 4_000_000;

  @RegisterExtension final World world = new World();
  private final Path database = world.folder.resolve("broker.db");
  private final Projects alices = Projects.of(world.open(world.alice, "work"));
  private final Projects bobs = Projects.of(world.open(world.bob, "work"));
  private Agent lead;
  private Agent worker;

  @Test
  void membersGetThemAndASealedProjectsBrokerLearnsNeitherNameNorContent() throws IOException {
    found(true);
    NewRequest request = request(file("PLANTED.log", "PLANTED log"));
    String id = lead.board().post(request).id();
    String next = lead.board().post(NewRequest.of("cap:work", "Ship").withAfter(List.of(id))).id();
    assertThat(worker.claim(id).attachments().files())
        .extracting(Attachment::name)
        .containsExactly("PLANTED.log");
    List<Path> fix = file("PLANTED.diff", "PLANTED fix");
    worker.complete(id, "", fix);

    assertThat(worker.claim(next).inputs().get(0).attachments()).hasSize(1);
    assertThat(lead.board().post(request).id()).isEqualTo(id);
    assertThat(worker.complete(id, "", fix).resultMember()).isEqualTo("bob");
    List<Path> other = file("other", "other");
    assertFails(ErrorCode.NAME_TAKEN, () -> lead.board().post(request.attaching(other)));
    assertFails(ErrorCode.REQUEST_CLOSED, () -> worker.complete(id, "", other));
    List<Fetched> fetched = fetch(alices, id);
    assertThat(fetched.get(0).path()).hasContent("PLANTED log");
    assertThat(fetched.get(1).path()).hasContent("PLANTED fix");
    assertThat(stored()).as("repeated calls leave no uploads").isEqualTo(2);
    world.relay.close();
    assertThat(Files.readString(database, ISO_8859_1)).doesNotContain("PLANTED");
  }

  @Test
  void sealingAProjectSealsItsListsAndAForgedListIsRefused() throws IOException, SQLException {
    found(false);
    String id = lead.board().post(request(file("PLANTED.log", "log"))).id();
    worker.claim(id);
    worker.complete(id, "Done", file("PLANTED.diff", "fix"));
    String swap =
        "UPDATE request SET attachments = result_attachments, result_attachments = attachments";
    alter(swap);
    assertFails(ErrorCode.BAD_SIGNATURE, () -> fetch(bobs, id));
    alter(swap);

    alices.named("shop").seal();
    assertThat(fetch(bobs, id)).hasSize(2);
    world.relay.close();
    assertThat(Files.readString(database, ISO_8859_1)).doesNotContain("PLANTED");
  }

  @Test
  void aRemovedMemberGetsNoMoreAndADeletedProjectFreesThem() throws IOException {
    found(true);
    WorkRequest posted = lead.board().post(request(file("log", "log")));
    String chunk = "/attachments/" + posted.attachments().files().get(0).id() + "/0";
    assertThat(world.raw(world.bob).chunk("/api/projects/shop" + chunk)).isNotEmpty();
    alices.named("shop").remove("bob");
    assertFails(
        ErrorCode.ACCESS_REVOKED, () -> world.raw(world.bob).chunk("/api/projects/shop" + chunk));
    assertFails(ErrorCode.UNKNOWN_ATTACHMENT, () -> world.raw(world.bob).chunk(chunk));
    assertThat(fetch(alices, posted.id())).hasSize(1);
    alices.named("shop").delete();
    assertThat(stored()).isZero();
  }

  @Test
  void aResultsGoWithItsAttemptAndTheRestWhenTheRequestIsForgotten() throws IOException {
    found(true);
    String id = lead.board().post(request(file("log", "log"))).id();
    worker.claim(id);
    worker.fail(id, "No", file("why", "why"));
    assertThat(stored()).isEqualTo(2);
    lead.board().reassign(id, null);
    assertThat(fetch(bobs, id)).extracting(Fetched::name).containsExactly("log");
    assertThat(stored()).isEqualTo(1);

    lead.cancel(id);
    world.clock.advance(Duration.ofDays(8));
    assertThat(alices.named("shop").board().requests(null)).isEmpty();
    assertThat(stored()).isZero();
  }

  @Test
  void aRequestThatGivesWayFreesItsSendersQuota() throws IOException {
    found(false);
    NewRequest large = request(file("build", "x".repeat(1_500_000)));
    String id = lead.board().post(large).id();
    NewRequest another = request(large.files());
    assertFails(ErrorCode.RATE_LIMITED, () -> lead.board().post(another));
    lead.cancel(id);
    for (int i = 0; i < 14; i++) {
      lead.cancel(lead.post("cap:work", "x".repeat(250_000)).id());
    }
    assertFails(ErrorCode.UNKNOWN_REQUEST, () -> lead.request(id));
    assertThat(lead.board().post(another).attachments().files()).hasSize(1);
  }

  private void found(boolean sealed) {
    world.relay.restart(settings -> settings.database(database).storageCap(CAP));
    String name = (sealed ? alices.create("shop") : alices.createReadable("shop")).name();
    alices.named(name).invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    lead = alices.join(name, Joining.as("lead"));
    worker = bobs.join(name, Joining.as("worker").withCaps(List.of("work")));
  }

  private static NewRequest request(List<Path> files) {
    return NewRequest.of("cap:work", "Mend it").attaching(files);
  }

  private List<Path> file(String name, String content) throws IOException {
    return List.of(Files.writeString(world.folder.resolve(name), content));
  }

  private List<Fetched> fetch(Projects projects, String id) {
    return projects.fetch(Wanted.of(id).into(world.folder.resolve("out")), null);
  }

  /** How many files count against a quota. */
  private long stored() {
    try (Connection file = DriverManager.getConnection("jdbc:sqlite:" + database)) {
      return file.createStatement()
          .executeQuery("SELECT count(*) FROM attachment WHERE due > 0")
          .getLong(1);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private void alter(String statement) throws SQLException {
    try (Connection file = DriverManager.getConnection("jdbc:sqlite:" + database)) {
      file.createStatement().executeUpdate(statement);
    }
  }
}
