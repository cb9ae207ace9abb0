package dev.rollcall.tools.projects;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AskTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void aSessionWhoseHandleEndedGetsThatErrorHoweverItNamesTheProject() {
    User ann = new Shop(bob).admit(sandbox.user("ann"));
    ann.ok("join", "shop", "--name", "api");
    ann.as("later").ok("join", "shop", "--name", "api");

    for (String target : List.of("shop/lead", "cap:review")) {
      assertThat(
              ann.run("ask", target, "Hi", "--project", "shop", "--timeout", "1s", "--json").out())
          .contains("HANDLE_REPLACED");
    }
  }

  @Test
  void jobsWithOneBotTokenEachGetTheirOwnAnswerAndLeaveNoAgent() {
    Shop shop = new Shop(bob);
    shop.lead().collect();
    String token = sandbox.user("bob").json("bot", "create", "shop", "ci").get("token").asText();
    List<Running> jobs = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      User job = sandbox.user("job" + i).with("ROLLCALL_BOT_TOKEN", token);
      jobs.add(job.start("ask", i < 2 ? "shop/lead" : "@bob", "Job " + i));
    }
    eventually(() -> assertThat(questions()).hasSize(2));
    assertThatThrownBy(() -> bob.client().send("shop/@ci", "For whom?"))
        .hasMessageContaining("reply to one of them");
    for (Message question : questions()) {
      bob.client()
          .send(Draft.of("shop/@ci", question.text() + " is fine\n").replyingTo(question.id()));
    }
    for (WorkRequest request : open(shop, 2)) {
      shop.lead().claim(request.id());
      shop.lead().complete(request.id(), request.text() + " is fine");
    }

    for (int i = 0; i < 4; i++) {
      assertThat(jobs.get(i).finish()).isEqualTo(new Result(0, "Job " + i + " is fine\n", ""));
    }
    assertThat(shop.project().agents()).extracting(AgentInfo::name).containsExactly("lead");
  }

  @Test
  void aPlainSendAnswersAndLaterMailDoesNotFollowIt() {
    User ann = bob.peer("ann");
    Running listener = ann.listen("desk");
    Running asking = ann.start("--json", "ask", "bob", "Merged?");
    eventually(() -> assertThat(questions()).hasSize(1));
    String id = questions().get(0).id();
    eventually(() -> assertThat(ann.json("status", id).get("status").asText()).isEqualTo("read"));
    bob.client().send("ann", "Yes");
    bob.client().send("ann", "Lunch?");

    assertThat(asking.finish().exited(0).json())
        .isEqualTo(Json.object().put("id", id).put("from", "bob").put("text", "Yes"));
    assertThat(listener.awaitOut("Lunch?").out()).doesNotContain("Yes");
  }

  @Test
  void aRejectedQuestionAndAFailedRequestExitWith1() {
    Shop shop = new Shop(bob);
    User ann = shop.admit(sandbox.user("ann"));
    ann.ok("peer", "add", "bob", sandbox.user("bob").key().toString());
    assertThat(ann.run("ask", "bob", "Hello?").exited(1).err()).contains("rejected", "not a peer");

    Running asking = ann.start("--json", "ask", "@bob", "Build it", "--project", "shop");
    String id = shop.lead().claim(open(shop, 1).get(0).id()).id();
    shop.lead().fail(id, "No compiler");

    JsonNode problem = asking.finish().exited(1).json();
    assertThat(problem.get("code").asText()).isEqualTo("ASK_FAILED");
    assertThat(problem.get("text").asText()).isEqualTo("No compiler");
  }

  @Test
  void aTimeoutOrASignalCancelsTheRequest() {
    Shop shop = new Shop(bob);
    User ann = shop.admit(sandbox.user("ann"));
    Running stopped = ann.start("ask", "cap:none", "First", "--project", "shop");
    open(shop, 1);
    assertThat(stopped.stop().exited(1).err()).contains("withdrawn");

    ann.run("ask", "cap:none", "Second", "--timeout", "0s").exited(2);
    Running asking = ann.start("ask", "cap:none", "Second", "--timeout", "1m");
    open(shop, 1);
    sandbox.clock().advance(Duration.ofMinutes(1));

    assertThat(asking.finish().exited(4).out()).isEmpty();
    assertThat(shop.project().requests(State.CANCELLED)).hasSize(2);
  }

  @Test
  void aQuestionThatTimedOutUnreadIsNeverShown() {
    User ann = bob.peer("ann");
    Running asking =
        sandbox.user("bob").start("ask", "ann#cli", "Still needed?", "--timeout", "1m");
    eventually(() -> assertThat(bob.client().undelivered()).hasSize(1));
    sandbox.clock().advance(Duration.ofMinutes(1));

    asking.finish().exited(4);
    assertThat(ann.ok("inbox").out()).isEmpty();
  }

  @Test
  void anAgentThatEndsItsTurnWithoutAnsweringIsRemindedOnce() throws IOException {
    try (FakeClaude claude = new FakeClaude(bob.peer("ann"), "one")) {
      bob.awaitSessions("ann", "one");
      Running asking = sandbox.user("bob").start("ask", "ann", "Merged?");
      claude.beWoken(1);
      String shown = claude.mcp().ok("receive_messages");
      String id = shown.split("in_reply_to=")[1].substring(0, 8);
      eventually(() -> assertThat(bob.status(id)).isEqualTo(Status.READ));

      assertThat(claude.hook("Stop").toString()).contains("receive_messages");
      assertThat(claude.mcp().ok("receive_messages"))
          .contains("still waits for your answer to question " + id);
      assertThat(claude.hook("Stop")).isEmpty();

      claude.mcp().ok("send_message", "to", "bob", "text", "Yes", "in_reply_to", id);
      assertThat(asking.finish().exited(0).out()).isEqualTo("Yes\n");
    }
  }

  private List<Message> questions() {
    return bob.received().stream().filter(Message::question).toList();
  }

  private static List<WorkRequest> open(Shop shop, int count) {
    eventually(() -> assertThat(shop.project().requests(State.OPEN)).hasSize(count));
    return shop.project().requests(State.OPEN);
  }
}
