package dev.rollcall.tools.mcp;

import static dev.rollcall.protocol.Text.shortId;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.client.Attachments.Wanted;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Home;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AttachmentToolsTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User ann;
  private Path fetchedInto;

  @BeforeEach
  void pair() {
    ann = bob.peer("ann");
  }

  @AfterEach
  void tidy() {
    if (fetchedInto != null) {
      org.assertj.core.util.Files.delete(fetchedInto.toFile());
    }
  }

  @Test
  void longTextHoldsUpNothingAndIsOneCallAway() {
    McpHost host = McpHost.plain(ann);
    String log = "A line of the log\n".repeat(14_000);
    String first = bob.deliver("ann", log);
    bob.deliver("ann", "QUJD".repeat(20_000));
    bob.deliver("ann", "\u202e\n".repeat(900));
    bob.deliver("ann", "Stop pushing");

    assertThat(host.ok("receive_messages"))
        .contains("| A line of the log", "start of 252000 characters. With id=" + shortId(first))
        .endsWith("| Stop pushing")
        .hasSizeLessThan(5000);
    Correspondent.eventually(() -> assertThat(bob.status(first)).isEqualTo(Status.READ));
    assertThat(fetch(host, first)).hasFileName("message.txt").content().isEqualTo(log);
  }

  @Test
  void aModelAttachesOnlyWhatIsPlainlyInItsFolder() throws IOException {
    McpHost host = McpHost.plain(ann);
    Path outside = Files.writeString(sandbox.folder("elsewhere").resolve("key"), "secret");
    Files.writeString(ann.folder().resolve(".env"), "secret");
    Files.writeString(sandbox.folder("ann/src/.git").resolve("config"), "secret");
    Files.createSymbolicLink(ann.folder().resolve("out"), outside);
    Files.createSymbolicLink(ann.folder().resolve("env"), ann.folder().resolve(".env"));
    Home.at(ann.folder().resolve("other")).pubkey();
    for (String path :
        List.of(
            outside.toString(),
            "../elsewhere/key",
            "out",
            ".env",
            "env",
            "src/.git/config",
            "rollcall-home/peers.json",
            "other/identity.pem",
            "a\0")) {
      assertThat(host.error("send_message", "to", "bob", "text", "Here", "attach", List.of(path)))
          .as(path)
          .startsWith("NOT_ALLOWED: Nothing was sent");
    }

    Files.writeString(ann.folder().resolve("src/shot.png"), "pixels");
    host.ok(
        "send_message", "to", "bob", "text", "Here", "attach", List.of("./src/../src/shot.png"));
    Correspondent.eventually(() -> assertThat(bob.received()).hasSize(1));
    assertThat(bob.received().iterator().next().attachments())
        .extracting(Attachment::name)
        .containsExactly("shot.png");
  }

  @Test
  void aServerInTheRootOrTheUsersHomeFolderAttachesNothing() throws IOException {
    Path file = Files.writeString(sandbox.folder("documents").resolve("tax.txt"), "secret");
    for (Path cwd : List.of(file.getRoot(), Path.of(System.getProperty("user.home")))) {
      Context context =
          new Context(
              ann.env(),
              cwd,
              sandbox.clock(),
              InputStream.nullInputStream(),
              OutputStream.nullOutputStream(),
              new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
              CompletableFuture::new,
              false);
      Map<String, Object> arguments = Map.of("attach", List.of(file.toString()));
      Call call = new Call(BroadcastTools.broadcast(), arguments, context, () -> true);
      assertThatThrownBy(() -> AttachmentTools.attachedBy(call))
          .hasMessageContainingAll("Nothing was sent", "since you run in " + cwd.toRealPath());
    }
  }

  @Test
  void aModelGetsPathsOfMailAndRequestsAndAnswersWithAFile() throws IOException {
    Shop shop = new Shop(bob);
    McpHost host = McpHost.plain(shop.admit(ann));
    host.ok("join_project", "project", "shop", "name", "ui", "caps", List.of("ui"));
    List<Path> shot =
        List.of(Files.writeString(sandbox.folder("bobs").resolve("shot.png"), "pixels"));
    String mail = bob.client().send(Draft.of("shop/ui", "Look").attaching(shot)).id();
    String id = shop.lead().board().post(NewRequest.of("cap:ui", "Mend it").attaching(shot)).id();
    Correspondent.eventually(() -> assertThat(bob.status(mail)).isEqualTo(Status.DELIVERED));

    assertThat(host.ok("receive_messages"))
        .contains("fetch_attachment id=" + shortId(mail) + ": \"shot.png\" (6 B)")
        .doesNotContain("pixels", "rollcall fetch");
    assertThat(host.ok("claim_request", "id", id)).contains("fetch_attachment id=" + shortId(id));
    Path fetched = fetch(host, id);
    assertThat(fetched).hasFileName("shot.png").hasContent("pixels");
    assertThat(fetched.startsWith(ann.folder())).isFalse();

    Files.writeString(ann.folder().resolve("after.png"), "mended");
    host.ok("complete_request", "id", id, "attach", List.of("after.png"));
    assertThat(
            Projects.of(bob.client())
                .fetch(Wanted.of(id).into(sandbox.folder("got")), null)
                .get(1)
                .path())
        .hasContent("mended");
  }

  private Path fetch(McpHost host, String id) {
    String line = host.ok("fetch_attachment", "id", shortId(id)).lines().toList().get(1);
    Path file = Path.of(Json.parse(line.substring(0, line.lastIndexOf('"') + 1)).asText());
    fetchedInto = file.getParent();
    return file;
  }
}
