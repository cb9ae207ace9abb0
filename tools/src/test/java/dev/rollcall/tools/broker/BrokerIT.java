package dev.rollcall.tools.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.protocol.Limits;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What only a real broker process can show: its system calls, its disk, its heap and its locks. */
class BrokerIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User server = sandbox.user("server");

  @Test
  void nobodyHearsOfMailBeforeItIsSynced() throws IOException {
    assumeTrue(server.shell("strace -o /dev/null true").exit() == 0, "strace cannot be used here");
    // Each sync is held back, so that a reply that did not wait for it would come first.

    String strace =
        "strace -f --seccomp-bpf -o trace -s 300 -e trace=fsync,fdatasync,read,recvfrom,write,sendto -e inject=fsync,fdatasync:delay_enter=50ms rollcall";
    OpenRelay relay =
        new OpenRelay(server.startProgram(OpenRelay.command("relay.db", strace.split(" "))));

    var received = relay.post("/recv", "{\"me\":\"" + OpenRelay.MAILBOX + "\"}");
    relay.send(1, 1);
    received.join();
    relay.send(2, 1);
    relay.send(3, 1);

    Path trace = server.folder().resolve("trace");
    await()
        .untilAsserted(
            () ->
                assertThat(steps(trace))
                    .matches(
                        "(sync )*send (sync )+(200 202 |202 200 )((sync )*send (sync )+202 ){2}(sync )*"));
  }

  @Test
  void aFullDiskRefusesUntilThereIsRoom() throws IOException {
    Path disk = sandbox.folder("disk");
    String mount = "mount -t tmpfs -o size=24m tmpfs " + disk;
    assumeTrue(server.shell("unshare -rm " + mount).exit() == 0, "no file system can be made here");
    String[] inOwnMount = {"unshare", "-rm", "sh", "-c", mount + " && exec rollcall \"$@\"", "sh"};
    Running broker = server.startProgram(OpenRelay.command(disk + "/relay.db", inOwnMount));
    OpenRelay relay = new OpenRelay(broker);
    Path ballast = Path.of("/proc/" + broker.process().pid() + "/root" + disk, "ballast");
    // The same room is left, however much the empty tables take.
    long free = ballast.getParent().toFile().getUsableSpace();
    Files.write(ballast, new byte[(int) free - (3 << 20)]);

    List<Integer> accepted = new ArrayList<>();
    for (int number = 0; number < 30; number++) {
      HttpResponse<String> reply = relay.send(number, 200_000);
      if (reply.statusCode() == 202) {
        accepted.add(number);
      } else {
        assertThat(reply.body()).contains("STORAGE_FULL", "disk is full");
      }
    }
    assertThat(accepted).hasSizeBetween(10, 25);
    assertThat(relay.drain()).isEqualTo(accepted);

    Files.delete(ballast);
    assertThat(relay.send(99, 200_000).statusCode()).isEqualTo(202);
    assertThat(relay.drain()).containsExactly(99);
    assertThat(broker.stop().exited(0).err()).containsOnlyOnce("SQLITE_FULL");
  }

  @Test
  void hostileRequestsLeaveASmallHeapServing() throws IOException {
    Running broker =
        server.with("ROLLCALL_JAVA_OPTS", "-Xmx256m").start(OpenRelay.command("relay.db"));
    OpenRelay relay = new OpenRelay(broker);
    assertThat(relay.send(1, Limits.PAYLOAD_BYTES - 100).statusCode()).isEqualTo(202);
    assertThat(relay.send(2, Limits.BODY_BYTES).statusCode()).isEqualTo(413);
    assertThat(relay.post("/send", "{\"payload\":" + "[".repeat(1 << 20)).join().body())
        .contains("TOO_DEEP");

    byte[] unfinished = new byte[3 << 20];
    byte[] unreadPoll = ("{\"me\":\"" + OpenRelay.MAILBOX + "\"}").getBytes(UTF_8);
    byte[] parkedPoll = ("{\"me\":\"" + OpenRelay.MAILBOX + "2\"}").getBytes(UTF_8);
    List<Socket> held = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      held.add(relay.startRequest("/send", Limits.BODY_BYTES, unfinished));
      held.add(relay.startRequest("/send", 1L << 40, new byte[0]));
      held.add(relay.startRequest("/recv", unreadPoll.length, unreadPoll));
      relay.startRequest("/recv", parkedPoll.length, parkedPoll).close();
    }
    assertThat(relay.send(3, Limits.TEXT_BYTES).statusCode()).isEqualTo(202);

    for (Socket socket : held) {
      socket.close();
    }
    await().until(() -> relay.send(4, Limits.PAYLOAD_BYTES - 100).statusCode() == 202);
    assertThat(relay.drain()).containsExactly(1, 3, 4);
    assertThat(broker.stop().exited(0).err()).doesNotContain("ERROR", "WARN");
  }

  @Test
  void aBacklogLargerThanTheHeapOutlivesAKill() {
    User small = server.with("ROLLCALL_JAVA_OPTS", "-Xmx80m");
    Running first = small.start(OpenRelay.command("relay.db"));
    OpenRelay relay = new OpenRelay(first);
    List<Integer> numbers = IntStream.range(0, 120).boxed().toList();
    numbers.forEach(number -> assertThat(relay.send(number, 1 << 20).statusCode()).isEqualTo(202));
    first.kill();

    assertThat(new OpenRelay(small.start(OpenRelay.command("relay.db"))).drain())
        .isEqualTo(numbers);
  }

  @Test
  void oneFileHasOneBrokerAndOutlivesItsDeath() throws IOException {
    Running first = server.start(OpenRelay.command("relay.db"));
    OpenRelay relay = new OpenRelay(first);
    IntStream.of(1, 2, 3).forEach(number -> relay.send(number, 1));
    relay.post("/recv", "{\"me\":\"" + OpenRelay.MAILBOX + "\"}").join();
    Files.createSymbolicLink(server.folder().resolve("link.db"), Path.of("relay.db"));

    assertThat(server.run(OpenRelay.command("link.db")).exited(1).out())
        .contains("Another broker is using", "link.db");

    first.kill();
    assertThat(new OpenRelay(server.start(OpenRelay.command("relay.db"))).drain())
        .containsExactly(1, 2, 3);
  }

  /** The trace as words: sends read, syncs finished, and the statuses of replies written. */
  private static String steps(Path trace) throws IOException {
    Pattern step =
        Pattern.compile("\"POST /(send) |\"HTTP/1\\.1 (\\d+) |(sync)(?:\\(\\d+| resumed>)\\) += 0");
    return step.matcher(Files.readString(trace))
        .results()
        .flatMap(match -> Stream.of(match.group(1), match.group(2), match.group(3)))
        .filter(Objects::nonNull)
        .collect(Collectors.joining(" ", "", " "));
  }
}
