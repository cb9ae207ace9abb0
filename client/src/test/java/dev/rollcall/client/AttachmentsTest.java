package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.protocol.ChunkCipher.CHUNK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Attachments.Fetched;
import dev.rollcall.client.Attachments.Wanted;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Files beside mail, and where they cross its other promises. */
class AttachmentsTest {
  @RegisterExtension final World world = new World();
  private final Path out = world.folder.resolve("out");
  private Rollcall alice;
  private Rollcall bob;

  @BeforeEach
  void open() {
    alice = world.open(world.alice, "cli");
    bob = world.open(world.bob, "cli");
  }

  @Test
  void filesOfEverySizeArriveWholeWhetherOrNotTheirMailWasRead() throws IOException {
    List<Path> files =
        List.of(file("empty", 0), file("full", CHUNK_BYTES), file("more", CHUNK_BYTES + 1));
    List<Long> progress = new CopyOnWriteArrayList<>();
    alice =
        world.closeLater(
            world
                .builder(world.alice, "cli")
                .onProgress((name, bytes, size) -> progress.add(bytes))
                .open());
    Sent sent = alice.send(Draft.of("bob#cli", "").attaching(files));
    assertThat(progress).containsExactly(0L, 524_288L, 524_288L, 524_289L);

    List<Fetched> fetched = bob.attachments().fetch(Wanted.of(sent.id().substring(0, 8)).into(out));
    assertThat(inbox(bob).get(0).attachments())
        .extracting(Attachment::name)
        .containsExactly("empty", "full", "more");
    assertThat(fetch(bob, sent)).isEqualTo(fetched);
    for (int i = 0; i < files.size(); i++) {
      assertThat(Files.mismatch(fetched.get(i).path(), files.get(i))).isEqualTo(-1);
    }
    assertThat(out.toFile().list()).hasSize(3);

    world.clock.advance(Duration.ofMinutes(11));
    assertThat(World.status(alice, sent)).isEqualTo(Status.READ);
    assertThat(copies()).isEmptyDirectory();
    world.clock.advance(Duration.ofDays(1));
    assertFails(ErrorCode.UNKNOWN_ATTACHMENT, () -> fetch(bob, sent));
  }

  @Test
  void whatCannotBeAttachedIsRefusedAndNothingIsSentOrKept() throws IOException {
    world.relay.restart(settings -> settings.storageCap(1_000_000));
    Path small = file("small", 1);
    Path huge = file("huge", 0);
    try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
      sparse.setLength(Attachment.MAX_BYTES + 1);
    }
    Path overQuota = file("log", 600_000);
    assertFails(ErrorCode.TOO_LARGE, () -> send(small, huge));
    assertFails(
        ErrorCode.TOO_LARGE, () -> Draft.of("bob", "x").attaching(Collections.nCopies(17, small)));
    assertFails(ErrorCode.BAD_FILE, () -> send(small, world.folder));
    assertFails(ErrorCode.BAD_FILE, () -> send(world.folder.resolve("absent")));
    assertFails(ErrorCode.RATE_LIMITED, () -> send(small, overQuota));
    assertThat(alice.undelivered()).isEmpty();
    assertThat(copies()).isEmptyDirectory();
  }

  @Test
  void aCutReorderedAlteredOrResealedFileLeavesNothing() throws IOException {
    Sent sent = send(file("first", 1), file("second", 2 * CHUNK_BYTES + 1));
    Attachment second = alice.status(sent.id()).attachments().get(1);
    String path = "/attachments/" + second.id() + "/";
    List<UnaryOperator<byte[]>> frauds =
        List.of(
            chunk -> Arrays.copyOf(chunk, chunk.length - 1),
            chunk -> world.raw(world.bob).chunk(path + 0),
            chunk -> {
              chunk[9] ^= 1;
              return chunk;
            },
            chunk -> new ChunkCipher(second.key(), second.size()).seal(1, new byte[CHUNK_BYTES]));
    for (UnaryOperator<byte[]> fraud : frauds) {
      Rollcall fooled =
          through(
              world.bob,
              (route, arguments, proceed) ->
                  route.equals("chunk") && arguments[0].equals(path + 1)
                      ? fraud.apply((byte[]) proceed.get())
                      : proceed.get());
      assertFails(ErrorCode.BAD_SEAL, () -> fetch(fooled, sent));
      assertThat(out).isEmptyDirectory();
    }
  }

  @Test
  void noNameLeavesTheFolderOrOverwritesAnything() throws IOException {
    Attachment real = alice.status(send(file("real", 5)).id()).attachments().get(0);
    Path outside = Files.writeString(world.folder.resolve("outside"), "mine");
    Files.writeString(Files.createDirectory(out).resolve("notes.txt"), "mine");
    Files.createSymbolicLink(out.resolve("link"), outside);
    Files.createSymbolicLink(out.resolve("dangling"), world.folder.resolve("planted"));
    List<Attachment> named =
        Stream.of(
                "../up",
                "/etc/root",
                "..",
                "a\\..\\b",
                ".envrc",
                "-rf",
                "NUL.txt",
                "x\0\n\u202e",
                "end/",
                "notes.txt",
                "link",
                "dangling",
                "n".repeat(251) + ".png")
            .map(name -> new Attachment(real.id(), name, real.size(), real.key(), real.sha256()))
            .toList();
    world.post(
        world.alice, world.bob, "cli", new Content.Note("x", null, null, false, false, named));

    List<Fetched> fetched = bob.attachments().fetch(Wanted.of(inbox(bob).get(1).id()).into(out));
    assertThat(fetched)
        .extracting(one -> out.relativize(one.path()).toString())
        .containsExactly(
            "up",
            "root",
            "__",
            "b",
            "_envrc",
            "_rf",
            "_NUL.txt",
            "x___",
            "_",
            "notes-2.txt",
            "link-2",
            "dangling-2",
            "n".repeat(48) + "_.png");
    assertThat(outside).hasContent("mine");
    assertThat(out.resolve("notes.txt")).hasContent("mine");
    assertThat(world.folder.resolve("planted")).doesNotExist();
  }

  @Test
  void expiredMailIsSentAgainWithItsFileAsItWas() throws IOException {
    Path log = Files.writeString(world.folder.resolve("log"), "as it was");
    Sent sent = send(log);
    Files.delete(log);
    world.clock.advance(Duration.ofDays(2));
    assertThat(World.status(alice, sent)).isEqualTo(Status.EXPIRED);
    assertFails(ErrorCode.UNKNOWN_ATTACHMENT, () -> fetch(alice, sent));

    assertThat(fetch(bob, alice.resend(sent.id(), null)).get(0).path()).hasContent("as it was");
    world.clock.advance(Duration.ofDays(9));
    assertFails(ErrorCode.UNKNOWN_ATTACHMENT, () -> alice.resend(sent.id(), null));
    assertThat(copies()).isEmptyDirectory();
  }

  @Test
  void filesFollowTheirMailToARelayThatWasDownOrForgotThem() throws IOException {
    world.relay.close();
    Sent sent = send(file("log", 10));
    assertThat(sent.status()).isEqualTo(Status.PENDING);
    world.relay.restart();
    assertThat(World.status(alice, sent)).isEqualTo(Status.BUS_ACCEPTED);

    world.relay.restart();
    world.clock.advance(Duration.ofMinutes(1));
    alice.sync();
    assertThat(fetch(bob, sent)).hasSize(1);
  }

  @Test
  void mailWhoseFilesFoundNoRoomGoesOnceThereIsSome() throws IOException {
    AtomicBoolean full = new AtomicBoolean(true);
    world.relay.close();
    Sent sent = send(file("log", 10));
    world.relay.restart();
    alice =
        through(
            world.alice,
            (route, arguments, proceed) -> {
              if (route.equals("putChunk") && full.get()) {
                throw ErrorCode.STORAGE_FULL.because("The disk is full.");
              }
              return proceed.get();
            });
    assertThat(World.status(alice, sent)).isEqualTo(Status.PENDING);

    full.set(false);
    world.clock.advance(Duration.ofSeconds(15));
    assertThat(World.status(alice, sent)).isEqualTo(Status.BUS_ACCEPTED);
    assertThat(fetch(bob, sent)).hasSize(1);
  }

  @Test
  void eachRelayGetsThemAndAFullOneHoldsUpNoOtherMail() throws IOException {
    TestRelay second = world.newRelay();
    TestRelay full = world.newRelay();
    full.restart(settings -> settings.storageCap(100_000));
    alice =
        world.closeLater(
            world.builder(world.alice, "cli").relay(second.url()).relay(full.url()).open());
    Sent sent = send(file("log", 60_000));
    alice.send("bob#cli", "next");
    alice.sync();
    assertThat(full.connect(world.bob).recv(bob.address(), null, 0).payloads()).hasSize(1);

    world.relay.close();
    Rollcall other =
        world.closeLater(
            world.builder(world.bob, "cli").relay(full.url()).relay(second.url()).open());
    assertThat(fetch(other, sent)).extracting(Fetched::size).containsExactly(60_000L);
  }

  @Test
  void anUploadOutlastsARestartOfTheBroker() throws IOException {
    Path database = world.folder.resolve("relay.db");
    world.relay.restart(settings -> settings.database(database));
    AtomicBoolean restarted = new AtomicBoolean();
    alice =
        through(
            world.alice,
            (route, arguments, proceed) -> {
              if (route.equals("putChunk")
                  && arguments[0].toString().endsWith("/3")
                  && !restarted.getAndSet(true)) {
                world.relay.restart(settings -> settings.database(database));
                throw ErrorCode.RELAY_UNREACHABLE.because("It went down.");
              }
              return proceed.get();
            });
    Path log = file("log", 4 * CHUNK_BYTES);
    Sent sent = send(log);
    assertThat(sent.status()).isEqualTo(Status.BUS_ACCEPTED);
    assertThat(restarted).isTrue();
    assertThat(Files.mismatch(fetch(bob, sent).get(0).path(), log)).isEqualTo(-1);
  }

  @Test
  void aRemovedPeersUnreadFilesGoWithTheirMail() throws IOException {
    Sent sent = send(file("log", 1));
    bob.fetch();
    bob.mailboxes().rejectUnreadFrom(new Peer("alice", world.alice.pubkey()));
    assertFails(ErrorCode.UNKNOWN_MESSAGE, () -> fetch(bob, sent));
  }

  private Rollcall through(HomeFolder home, Intercept intercept) {
    return world.closeLater(world.builder(home, "cli").transport(intercept::around).open());
  }

  private Sent send(Path... files) {
    return alice.send(Draft.of("bob#cli", "See the files").attaching(List.of(files)));
  }

  private List<Fetched> fetch(Rollcall session, Sent sent) {
    return session.attachments().fetch(Wanted.of(sent.id()).into(out));
  }

  private Path copies() {
    return world.alice.folder().resolve("attachments");
  }

  private Path file(String name, int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return Files.write(world.folder.resolve(name), bytes);
  }
}
