package dev.rollcall.tools.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where and on what the package's launcher starts. The Javas here only say which they are. */
class JavaChoiceIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User user = sandbox.user("ada");

  @Test
  void javaHomeIsUsedIfItFitsAndElseTheFirstOnThePathThatDoes() throws IOException {
    Path link = sandbox.folder("links").resolve("java");
    Files.createSymbolicLink(link, java("21.0.2").resolve("bin/java"));
    String path = java("1.8.0_402") + "/bin:" + link.getParent() + ":" + java("17") + "/bin";

    assertThat(chosen(java("25-ea"), path)).isEqualTo("25-ea");
    assertThat(chosen(java("11.0.22"), path)).isEqualTo("21.0.2");
    assertThat(chosen(Path.of("/no/such/java"), path)).isEqualTo("21.0.2");
  }

  @Test
  void shimsAndApplesStubAreAsked() throws IOException {
    Path stub = script("stub", "echo 'Unable to locate a Java Runtime.' >&2; exit 1");
    String path = stub + "/bin:" + shim("11.0.2") + "/bin:" + shim("17.0.9") + "/bin";
    assertThat(chosen(stub, path)).isEqualTo("shim 17.0.9");
  }

  @Test
  void theJavaThatInstallRanOnComesBeforeThePath() throws IOException {
    RememberedJava.save(user.env());
    assertThat(chosen(java("11"), java("21") + "/bin")).startsWith("rollcall ");
  }

  @Test
  void withoutOneThatFitsItSaysSoAndOnlyAHookSucceeds() throws IOException {
    // The usual places cannot be hidden, so the search is made to fail.
    Path lib = sandbox.folder("bare/lib");
    Files.writeString(lib.resolve("find-java.sh"), "find_java() { false; }");
    Path launcher = sandbox.folder("bare/bin").resolve("rollcall");
    Files.copy(Checkout.builtPackage().resolve("bin/rollcall"), launcher);

    assertThat(user.shell("sh " + launcher + " send").exited(1).err()).contains("needs Java 17");
    assertThat(user.shell("sh " + launcher + " hook claude").exited(0).out()).isEmpty();
  }

  @Test
  void commandsRunInAFolderThatWasRemovedButNoRelativePathDoes() {
    sandbox.startBroker();
    String gone = "mkdir gone; cd gone; rmdir ../gone; rollcall ";
    assertThat(user.shell(gone + "send self#x done").exited(0).out()).startsWith("Queued");
    Result broker = user.shell(gone + "broker --listen 127.0.0.1:0 --db relay.db");
    assertThat(broker.exited(1).err()).contains("removed-folder");
  }

  private String chosen(Path javaHome, String path) {
    Path launcher = Checkout.builtPackage().resolve("bin/rollcall");
    String line =
        "JAVA_HOME='%s' PATH='%s' ROLLCALL_JAVA_OPTS=-Drollcall.cache=/dev/null '%s' --version";
    return user.shell(line.formatted(javaHome, path, launcher)).exited(0).out().strip();
  }

  private Path java(String version) throws IOException {
    Path home = script(version, "echo " + version);
    Files.writeString(
        home.resolve("release"), "IMPLEMENTOR=\"A 99\"\nJAVA_VERSION=\"" + version + "\"\n");
    return home;
  }

  private Path shim(String version) throws IOException {
    String body =
        "if [ $1 = -version ]; then echo 'openjdk version \"%s\"' >&2; else echo shim %1$s; fi";
    return script("shim" + version, body.formatted(version));
  }

  private Path script(String name, String body) throws IOException {
    Path java = sandbox.folder(name + "/bin").resolve("java");
    Files.writeString(java, "#!/bin/sh\n" + body + "\n").toFile().setExecutable(true);
    return sandbox.folder(name);
  }
}
