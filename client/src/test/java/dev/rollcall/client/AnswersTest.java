package dev.rollcall.client;

import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.identity.Serves;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whose word counts as the person's, and what their devices show them. */
class AnswersTest {
  @RegisterExtension final World world = new World();
  private final Rollcall agent = world.open(world.alice, "agent");
  private final Rollcall laptop = device("laptop");
  private final String id = Person.of(agent).ask("Drop it?", List.of("yes", "no"));

  @Test
  void aPeerNeitherAnswersNorRaisesNorEnds() {
    HomeFolder bob = world.bob;
    world.post(
        bob,
        world.alice,
        Address.HOME,
        ForPerson.Answered.sign(question(id, "Drop it?"), "yes", bob.key(), "laptop"));
    world.post(bob, world.alice, Address.HOME, question(Envelope.newId(), "Mine"));
    world.post(
        bob,
        world.alice,
        Address.HOME,
        new ForPerson.Ended(id, Serves.sign(bob.pubkey(), world.alice.pubkey(), bob.key())));

    assertThat(Person.of(agent).attention()).extracting(Attention::id).containsExactly(id);
    assertThat(answers()).isEmpty();
  }

  @Test
  void anAnswerCountsOnlyForTheWordsThatWereAsked() {
    HomeFolder home = (HomeFolder) laptop.home();
    world.post(
        home,
        world.alice,
        Address.HOME,
        ForPerson.Answered.sign(question(id, "Keep it?"), "yes", home.key(), "x"));
    assertThat(answers()).isEmpty();

    world.post(
        home,
        world.alice,
        Address.HOME,
        ForPerson.Answered.sign(question(id, "Drop it?"), "no", home.key(), "x"));
    assertThat(answers()).singleElement().asString().endsWith("device laptop:\nno");
  }

  @Test
  void aRevokedDevicesAnswerDoesNotCount() {
    Person.of(laptop).answer(id, "yes");
    device("desk").devices().revoke("laptop", List.of());
    assertThat(answers()).isEmpty();
  }

  @Test
  void aRevokedDevicesQuestionGoesAndTheMailThatItTookStays() {
    world.open(world.bob, "cli").send("alice#person", "Lunch?");
    Person.of(laptop).ask("May I have the keys?", List.of());
    Person.of(laptop).attention();
    laptop.sync();
    assertThat(Person.of(agent).attention()).hasSize(3);

    agent.devices().revoke("laptop", List.of());
    assertThat(Person.of(agent).attention())
        .extracting(Attention::text)
        .containsExactlyInAnyOrder("Drop it?", "Lunch?");
  }

  @Test
  void thePersonsMailSaysOnEachDeviceWhereItsFilesAre() throws IOException {
    Path log = Files.writeString(world.folder.resolve("build.log"), "It failed.");
    Sent sent =
        world.open(world.bob, "cli").send(Draft.of("alice#person", "Look").attaching(List.of(log)));
    Person.of(laptop).attention();
    laptop.sync();

    assertThat(Person.of(agent).attention())
        .extracting(Attention::text)
        .contains(
            "With 1 attached file: `rollcall fetch %.8s` on the device laptop.\nLook"
                .formatted(sent.id()));
    assertThat(
            laptop
                .attachments()
                .fetch(Attachments.Wanted.of(sent.id()).into(world.folder.resolve("got")))
                .get(0)
                .path())
        .hasContent("It failed.");
  }

  @Test
  void ofTwoAnswersAtOnceTheAgentGetsOneAndTheOtherDeviceIsTold() {
    Rollcall desk = device("desk");
    world.clock.advance(Duration.ofMinutes(1));
    Person.of(agent).attention();
    agent.sync();
    Person.of(desk).attention();
    Person.of(laptop).answer(id, "yes");
    // As if it had looked just before that one was sent.
    OpenSession.personOf(desk).items().answer(id, "no");

    assertThat(answers()).singleElement().asString().endsWith("yes");
    assertThat(texts(inbox(desk))).anyMatch(text -> text.contains("had been answered"));
    assertThat(texts(inbox(laptop))).noneMatch(text -> text.contains("had been answered"));
  }

  @Test
  void anAnswerIsPendingWhileTheAskersHomeDoesNotRun() {
    assertThat(Person.of(laptop).answer(id, "yes")).isEqualTo(new Person.Answering(id, true));
  }

  @Test
  void onlyTheAnswerThatTheAskersHomeTakesSucceeds() {
    Rollcall desk = device("desk");
    world.clock.advance(Duration.ofMinutes(1));
    Person.of(agent).attention();
    agent.sync();
    Person.of(desk).attention();
    world.start(world.builder(world.alice, "listener"));
    // The desk's answer lands after the laptop has looked, and before the laptop's own goes out.
    AtomicBoolean raced = new AtomicBoolean();
    Intercept race =
        (route, arguments, proceed) -> {
          if (route.equals("send") && isAnswered(laptop) && !raced.getAndSet(true)) {
            String mail = OpenSession.personOf(desk).items().answer(id, "no").orElseThrow();
            World.await().until(() -> OpenSession.personOf(desk).items().awaitTaken(mail));
          }
          return proceed.get();
        };
    Rollcall slow =
        world.closeLater(
            world.builder((HomeFolder) laptop.home(), "cli").transport(race::around).open());

    assertThatThrownBy(() -> Person.of(slow).answer(id, "yes"))
        .hasFieldOrPropertyWithValue("code", ErrorCode.ALREADY_ANSWERED)
        .hasMessageContaining("refused this answer");
    assertThat(answers()).singleElement().asString().endsWith("desk:\nno");
  }

  private static boolean isAnswered(Rollcall device) {
    return OpenSession.personOf(device).items().open().isEmpty();
  }

  private List<String> answers() {
    return texts(inbox(agent).stream().filter(Person::isAnswer).toList());
  }

  private ForPerson.Raised question(String item, String text) {
    return new ForPerson.Raised(
        item, "question", "agent", agent.address(), text, List.of("yes", "no"), 0, null);
  }

  private Rollcall device(String name) {
    Rollcall device = world.open((HomeFolder) Home.at(world.folder.resolve(name)), "cli");
    device.devices().link(agent.devices().invite().invite(), name);
    return device;
  }
}
