package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AttachCommandsTest {
  private static final String LISTED = "[{\"name\":\"build.log\",\"size\":6}]";

  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");

  @BeforeEach
  void pair() throws IOException {
    sandbox.startBroker();
    alice.pairWith(bob);
    Files.writeString(alice.folder().resolve("build.log"), "failed");
  }

  @Test
  void mailListsItsFilesAndFetchPrintsTheirPaths() {
    String id = alice.json("send", "bob#cli", "See", "--attach", "build.log").get("id").asText();
    assertThat(bob.json("inbox").get("attachments")).hasToString(LISTED);
    assertThat(bob.ok("history").out())
        .contains("`rollcall fetch " + id.substring(0, 8) + "`: \"build.log\" (6 B)");

    JsonNode file = bob.json("fetch", id, "--to", "logs").get(0);
    assertThat(file.fieldNames()).toIterable().containsExactly("name", "size", "path");
    assertThat(Path.of(file.get("path").asText()))
        .isEqualTo(bob.folder().resolve("logs/build.log"))
        .hasContent("failed");
    assertThat(bob.run("fetch", "0".repeat(32)).exited(1).err()).contains("No message or request");
    assertThat(alice.run("send", "bob#cli", "See", "--attach", "absent").exited(1).err())
        .contains("absent does not exist");
  }

  @Test
  void aQuestionAndItsAnswerBothCarryFiles() {
    Running ask = alice.start("ask", "bob#cli", "Why?", "--attach", "build.log", "--json");
    Correspondent.eventually(() -> assertThat(bob.ok("inbox").out()).contains("build.log"));
    String id = bob.json("history").get(0).get("id").asText();
    bob.ok("fetch", id, "--to", ".");
    bob.ok("send", "alice", "See line 1", "--reply-to", id, "--attach", "build.log");

    JsonNode answer = ask.finish().exited(0).json();
    assertThat(answer.get("attachments")).hasToString(LISTED);
    assertThat(alice.json("fetch", answer.get("fetch_id").asText(), "--to", "got")).hasSize(1);
  }

  @Test
  void aRequestAndItsResultListTheirsAndNeedNoJoinToFetch() {
    alice.ok("project", "create", "shop");
    String id =
        alice.json("request", "cap:ci", "Mend it", "--attach", "build.log").get("id").asText();
    User worker = alice.as("worker");
    worker.ok("join", "shop", "--name", "worker", "--cap", "ci");
    assertThat(worker.ok("claim", id).out()).contains("Attached, for `rollcall fetch");
    worker.ok("complete", id, "--attach", "build.log");

    JsonNode listed = alice.json("requests").get(0);
    assertThat(listed.get("attachments")).hasToString(LISTED);
    assertThat(listed.get("result_attachments")).hasToString(LISTED);
    assertThat(alice.ok("fetch", id, "--to", "got").out()).hasLineCount(2);
  }
}
