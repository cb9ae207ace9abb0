package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Network;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.SixTasks;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A team builds one feature, each machine in a network namespace with the installed package.
 * Alice's lead is pi and her seats are Claude Code, Bob reviews with Codex, and Carol comes late
 * with pi.
 */
@Tag("hosts")
class TeamStoryIT {
  private static final String TABLES = "Design the tables";
  private static final String CART = "Write the cart";
  private static final String PAGE = "Build the page";
  private static final String REVIEW = "Review the checkout";
  private static final String FIX = "Review the fix for main";
  private static final String RULE = "Money is counted in cents.";
  private static final String QUESTION = "Which currency do we charge in?";
  private static final String ANSWER = "Charge in euros.";
  private static final String APPROVAL = "May I drop the old table?";
  private static final String CONSENT = "Drop it, we have a backup.";
  private static final String RESULT = "It is on my branch.";
  private static final String LOG = "CheckoutTest: 12 passed";
  private static final String VERDICT = "Fine to merge.";
  private static final String ALARM = "Main is broken. Do not push.";
  private static final String CI_LOG = "RefundTest: 1 failed";
  private static final String NEW_KEYS = "The deploy keys have changed.";

  private static final Path SCREENSHOT = Checkout.PROJECT.resolve("docs/dashboard.png");

  /** What seats do in a shell. The first two meet, so that each task has a seat of its own. */
  private static final String WORK =
      """
      set -e
      step=$1; shift
      case $step in
        begin)
          touch "$HOME/began-$1"
          until [ -e "$HOME/began-tables" -a -e "$HOME/began-cart" ]; do sleep 0.5; done
          echo "Began $1" ;;
        commit)
          git add .; git commit -qm "Add the $1"
          echo "Committed $1" ;;
        page)
          if [ ! -e "$HOME/hung" ]; then
            echo "$ROLLCALL_AGENT" >"$HOME/hanging"; mv "$HOME/hanging" "$HOME/hung"; sleep 600
          fi
          git merge -q --no-edit "$@"
          cat prices.txt cart.txt >page.txt; git add .; git commit -qm 'Add the page'
          printf '%s' >test.log; cp '%s' page.png
          echo "Tested the page" ;;
      esac
      """
          .formatted(LOG, SCREENSHOT);

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  /** Requests' ids, by title. */
  private final Map<String, String> ids = new ConcurrentHashMap<>();

  private final CompletableFuture<Void> pricesReserved = new CompletableFuture<>();
  private final List<Desk> desks = new ArrayList<>();
  private Network network;
  private Running broker;
  private Running controller;
  private Running job;
  private User server;
  private User alice;
  private User laptop;
  private User bob;
  private User carol;
  private User ci;
  private MockModel seats;
  private Desk lead;
  private Desk reviewer;
  private Desk latecomer;

  @Test
  void aTeamBuildsAFeature() throws IOException {
    try (Network lan = new Network(sandbox);
        MockModel model = new MockModel(Network.TEST_ADDRESS)) {
      network = lan;
      seats = model;
      try {
        theTeamSetsUp();
        theLeadSplitsTheFeature();
        seatsTakeTheTasks();
        oneNeedsAnAnswerAndWantsTheOthersFile();
        aliceApprovesFromHerLaptop();
        aSeatDiesAndItsTaskIsTakenOver();
        theReviewerGetsALogAndAScreenshot();
        mainBreaks();
        carolCatchesUp();
        bobLeaves();
        theLaptopIsStolen();
        theServerHoldsNoneOfTheTexts();
      } finally {
        stopTheSwarm();
        desks.forEach(Desk::close);
      }
    }
  }

  private void theTeamSetsUp() throws IOException {
    server = network.machine("server");
    String url = "https://" + network.address(server) + ":7655";
    broker = server.start("broker", "--db", "relay.db", "--listen", "0.0.0.0:7655", "--url", url);
    broker.awaitErr("Listening on https");

    alice = network.machine("alice");
    alice.ok("init", server.ok("invite", "--for", "alice").out());
    assertThat(alice.ok("project", "create", "shop").out()).contains("It is sealed.");
    alice.ok("broadcast", "--pin", RULE);

    laptop = network.machine("laptop");
    laptop.ok("init", alice.json("device", "invite").get("invite").asText(), "--device", "laptop");
    bob = invited("bob");
    String token = alice.ok("bot", "create", "shop", "ci").out().strip();
    ci = network.machine("ci").with("ROLLCALL_BOT_TOKEN", token);
    Stream.of(alice, laptop, bob, ci).forEach(machine -> machine.ok("doctor"));
  }

  private void theLeadSplitsTheFeature() throws IOException {
    lead = desk(RealHost.PI, alice);
    lead.model.on("Split the checkout", prompt -> post("cap:build", TABLES));
    lead.model.on(
        "Request (\\w{8}) \"([^\"]+)\" is (open|blocked)",
        posted -> {
          ids.put(posted.group(2), posted.group(1));
          return switch (posted.group(2)) {
            case TABLES -> post("cap:build", CART);
            case CART -> post("cap:build", PAGE, TABLES, CART);
            case PAGE -> post("cap:review", REVIEW, PAGE);
            default -> new Call("board", Map.of());
          };
        });
    lead.model.on(
        "from \\W?shop/(seat-\\d)[^\\n]*\\n\\| " + Pattern.quote(QUESTION),
        mail -> {
          pricesReserved.join();
          return send("shop/" + mail.group(1), ANSWER);
        });
    lead.model.on("did not run, because an urgent message", stopped -> receive());
    readsItsMail(lead.model);
    lead.openAs("lead", Map.of());

    lead.prompt("Split the checkout into requests");

    lead.eventually(() -> assertThat(ids).containsKey(REVIEW));
    assertThat(laptop.json("requests").findValuesAsText("state"))
        .containsExactly("open", "open", "blocked", "blocked");
  }

  private void seatsTakeTheTasks() throws IOException {
    teachTheSeats();
    Files.writeString(lead.project().resolve("work.sh"), WORK);
    User owner =
        Desk.install(RealHost.CLAUDE, alice, seats)
            .with("BASH_DEFAULT_TIMEOUT_MS", "600000")
            .with("ROLLCALL_CONTROLLER_TICK_SECONDS", "10");
    owner
        .shell(
            """
            set -e; cd shop
            git config user.name Alice; git config user.email alice@example.org
            printf '*.log\\n*.png\\n' >.gitignore; git add .; git commit -qm Begin
            """
                + ClaudeSeats.init(2))
        .exited(0);

    controller = owner.start("controller", "run");

    awaitSeatsHeard("Began tables");
    awaitSeatsHeard("Began cart");
    assertThat(List.of(holder(TABLES), holder(CART))).containsExactlyInAnyOrder("seat-1", "seat-2");
  }

  private void oneNeedsAnAnswerAndWantsTheOthersFile() {
    lead.awaitHeard(QUESTION);
    until(() -> assertThat(alice.ok("reservations").out()).contains("prices.txt"));
    pricesReserved.complete(null);

    awaitSeatsHeard(ANSWER);
    awaitSeatsHeard(holder(TABLES) + " has just edited");
    lead.awaitHeard("completed your request " + ids.get(CART));
    assertThat(filesCommittedFor(CART)).contains("cart.txt").doesNotContain("prices.txt");
  }

  private void aliceApprovesFromHerLaptop() {
    until(() -> assertThat(laptop.ok("attention").out()).contains(APPROVAL));
    JsonNode question =
        laptop
            .json("attention")
            .valueStream()
            .filter(item -> item.get("text").asText().equals(APPROVAL))
            .findAny()
            .orElseThrow();
    assertThat(question.get("from").asText()).isEqualTo("shop/" + holder(TABLES));
    assertThat(request(PAGE).get("state").asText()).isEqualTo("blocked");

    laptop.ok("answer", question.get("id").asText(), CONSENT);

    awaitSeatsHeard("answered on your user's device laptop:\n> " + CONSENT);
    lead.awaitHeard("completed your request " + ids.get(TABLES));
    assertThat(alice.ok("attention").out()).doesNotContain(APPROVAL);
  }

  private void aSeatDiesAndItsTaskIsTakenOver() throws IOException {
    SixTasks work = new SixTasks(alice);
    until(() -> assertThat(work.hasHung()).isTrue());

    String dead = work.killTheHungSeat();

    awaitSeatsHeard("Tested the page");
    lead.awaitHeard(dead + " no longer holds your request " + ids.get(PAGE));
    lead.awaitHeard("completed your request " + ids.get(PAGE));
    assertThat(laptop.ok("events", "shop").out())
        .containsSubsequence(
            "request_claimed  " + dead + "  " + ids.get(PAGE),
            "swarm_crash  " + dead + "  exit status 137",
            "request_claimed  " + holder(PAGE) + "  " + ids.get(PAGE));
    assertThat(filesCommittedFor(PAGE)).contains("prices.txt", "cart.txt", "page.txt");
    stopTheSwarm();
  }

  private void theReviewerGetsALogAndAScreenshot() throws IOException {
    Map<String, Path> fetched = new ConcurrentHashMap<>();
    reviewer = desk(RealHost.CODEX, bob);
    reviewer.model.on(
        "You hold.*" + REVIEW + ".*page\\.png",
        held -> new Call("fetch_attachment", Map.of("id", ids.get(PAGE))));
    reviewer.model.on(
        "(/[\\w./-]+/test\\.log).*?(/[\\w./-]+/page\\.png)",
        paths -> {
          fetched.putAll(Map.of("log", Path.of(paths.group(1)), "image", Path.of(paths.group(2))));
          return complete(ids.get(REVIEW), VERDICT);
        });
    claimsWhatIsOpen(reviewer.model);

    reviewer.openAs("reviewer", Map.of("caps", List.of("review")));

    reviewer.eventually(() -> assertThat(fetched).hasSize(2));
    assertThat(fetched.get("log")).hasContent(LOG);
    assertThat(fetched.get("image")).hasSameBinaryContentAs(SCREENSHOT);
    Folders.delete(fetched.get("log").getParent());
    lead.awaitHeard(VERDICT);
  }

  private void mainBreaks() throws IOException {
    Files.writeString(ci.folder().resolve("build.log"), CI_LOG);
    lead.model.on(
        "Push the checkout",
        prompt -> {
          // The broadcast comes while the model thinks. Bob's idle agent shows that it has spread.
          ci.ok("broadcast", "--urgent", "--pin", ALARM, "--attach", "build.log");
          reviewer.awaitHeard(ALARM);
          Desk.settle(Duration.ofSeconds(3));
          return lead.host.shell("touch pushed");
        });

    lead.prompt("Push the checkout");

    lead.awaitHeard("did not run, because an urgent message");
    lead.awaitHeard(ALARM);
    assertThat(lead.project().resolve("pushed")).doesNotExist();

    job = ci.start("ask", "cap:review", FIX, "--timeout", "30m");
    reviewer.eventually(
        () ->
            assertThat(reviewer.model.heard())
                .anyMatch(news -> news.matches("(?s).*You hold.*" + FIX + ".*")));
  }

  private void carolCatchesUp() throws IOException {
    carol = invited("carol");

    assertThat(carol.ok("board").out()).contains(RULE, ALARM, "1 claimed", "4 done", PAGE);
    assertThat(carol.ok("requests", ids.get(REVIEW)).out()).contains(VERDICT);
    String alarm = carol.json("board").at("/pins/1/id").asText();
    assertThat(Path.of(carol.ok("fetch", alarm, "--to", "logs").out().strip())).hasContent(CI_LOG);

    latecomer = desk(RealHost.PI, carol);
    latecomer.model.on("You hold.*?Request (\\w{8})", held -> complete(held.group(1), VERDICT));
    claimsWhatIsOpen(latecomer.model);
    latecomer.openAs("newcomer", Map.of("caps", List.of("review")));
    latecomer.awaitHeard(RULE);
    latecomer.awaitHeard(ALARM);
  }

  private void bobLeaves() {
    assertThat(job.isAlive()).as("CI still waits for Bob's agent").isTrue();

    alice.ok("project", "remove", "shop", "bob");

    latecomer.awaitHeard(FIX);
    assertThat(job.finish().exited(0).out()).isEqualTo(VERDICT + "\n");
    for (String command : List.of("board", "discover")) {
      assertThat(bob.run(command).exited(1).err()).contains("ended with its place in a project");
    }
  }

  private void theLaptopIsStolen() {
    assertThat(laptop.ok("board").out()).contains(RULE);

    alice.ok("device", "revoke", "laptop");
    alice.ok("broadcast", "--urgent", NEW_KEYS);

    latecomer.awaitHeard(NEW_KEYS);
    for (String command : List.of("board", "attention", "broadcast Hello", "device invite")) {
      assertThat(laptop.run(command.split(" ")).exited(1).err()).contains("device was revoked");
    }
    assertThat(reviewer.model.heard()).noneMatch(news -> news.contains(NEW_KEYS));
  }

  /** Killed, so that it tidies nothing away. */
  private void theServerHoldsNoneOfTheTexts() throws IOException {
    broker.kill();
    StringBuilder stored = new StringBuilder(broker.out() + broker.err());
    try (Stream<Path> files = Files.walk(server.folder())) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        stored.append(Files.readString(file, ISO_8859_1));
      }
    }
    String image = Files.readString(SCREENSHOT, ISO_8859_1).substring(1000, 1032);
    String name = "newcomer";
    List<String> texts =
        List.of(
            TABLES,
            CART,
            PAGE,
            REVIEW,
            FIX,
            RULE,
            QUESTION,
            ANSWER,
            APPROVAL,
            CONSENT,
            RESULT,
            LOG,
            VERDICT,
            ALARM,
            CI_LOG,
            NEW_KEYS,
            "prices.txt",
            "page.png",
            image,
            name);
    assertThat(texts)
        .filteredOn(text -> stored.indexOf(text) >= 0)
        .as("Agents' names are not sealed, which shows that the search works")
        .containsExactly(name);
  }

  /** All seats share the model, so each rule goes by the last step's result alone. */
  private void teachTheSeats() {
    seats.on(
        "You hold.*" + PAGE + ".*?commit (\\w{40}).*?commit (\\w{40})",
        inputs -> work("page " + inputs.group(1) + " " + inputs.group(2)));
    seats.on("Tested the page", tested -> complete(ids.get(PAGE), RESULT, "test.log", "page.png"));

    seats.on("You hold.*" + TABLES, held -> work("begin tables"));
    seats.on("Began tables", began -> RealHost.CLAUDE.create(Path.of("prices.txt")));
    seats.on(
        "created successfully at: \\S*prices.txt",
        written -> new Call("ask_human", Map.of("text", APPROVAL)));
    seats.on(CONSENT, answer -> work("commit tables"));
    seats.on("Committed tables", committed -> complete(ids.get(TABLES), RESULT));

    seats.on("You hold.*" + CART, held -> work("begin cart"));
    seats.on("Began cart", began -> send("shop/lead", QUESTION));
    seats.on(ANSWER, answer -> RealHost.CLAUDE.create(Path.of("prices.txt")));
    seats.on("has just edited", stopped -> RealHost.CLAUDE.create(Path.of("cart.txt")));
    seats.on("created successfully at: \\S*cart.txt", written -> work("commit cart"));
    seats.on("Committed cart", committed -> complete(ids.get(CART), RESULT));

    claimsWhatIsOpen(seats);
  }

  private static void claimsWhatIsOpen(MockModel model) {
    model.on("claim_request: \\w{8}", open -> new Call("claim_request", Map.of()));
    readsItsMail(model);
  }

  private static void readsItsMail(MockModel model) {
    model.on("Call Rollcall's receive_messages", notice -> receive());
  }

  private static Call receive() {
    return new Call("receive_messages", Map.of());
  }

  private static Call send(String to, String text) {
    return new Call("send_message", Map.of("to", to, "text", text));
  }

  private Call post(String target, String title, String... after) {
    List<String> earlier = Stream.of(after).map(ids::get).toList();
    return new Call("post_request", Map.of("target", target, "text", title, "after", earlier));
  }

  private static Call complete(String id, String result, String... files) {
    return new Call(
        "complete_request", Map.of("id", id, "result", result, "attach", List.of(files)));
  }

  private static Call work(String step) {
    return RealHost.CLAUDE.shell("sh work.sh " + step);
  }

  private User invited(String name) throws IOException {
    User person = network.machine(name);
    person.ok("init", alice.ok("invite", "--for", name, "--project", "shop").out());
    return person;
  }

  private Desk desk(RealHost host, User person) throws IOException {
    Desk desk = new Desk(host, person, new MockModel(Network.TEST_ADDRESS));
    desks.add(desk);
    return desk;
  }

  private JsonNode request(String title) {
    return alice.json("requests", ids.get(title));
  }

  private String holder(String title) {
    return request(title).get("holder").asText();
  }

  private List<String> filesCommittedFor(String title) {
    String commit =
        request(title)
            .get("result")
            .asText()
            .replaceFirst("(?s).*commit (\\w+), all committed", "$1");
    return alice
        .shell("git -C shop ls-tree --name-only " + commit)
        .exited(0)
        .out()
        .lines()
        .toList();
  }

  private void stopTheSwarm() {
    pricesReserved.complete(null);
    if (controller != null && controller.isAlive()) {
      controller.stop();
      alice.ok("swarm", "shop", "stop");
    }
  }

  private void awaitSeatsHeard(String text) {
    until(
        () ->
            assertThat(seats.heard().stream().anyMatch(news -> news.contains(text)))
                .as(text)
                .isTrue());
  }

  private void until(ThrowingRunnable assertion) {
    try {
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofSeconds(1))
          .untilAsserted(assertion);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(controller.out() + controller.err() + seats.transcript(), e);
    }
  }
}
