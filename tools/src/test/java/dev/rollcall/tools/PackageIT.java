package dev.rollcall.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The package and a fresh copy of the sources, both outside the checkout. */
class PackageIT {
  private static final String NAME = Checkout.builtPackage().getFileName().toString();
  private static final String SEND = "bin/rollcall send self#x hello";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User user = sandbox.user("alice");

  @Test
  void bothArchivesHaveOneTopFolderAndTheSameFiles() throws IOException {
    List<String> tar = user.shell("tar tzf '" + archive(".tar.gz") + "'").out().lines().toList();
    try (ZipFile zip = new ZipFile(archive(".zip").toFile())) {
      assertThat(zip.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName))
          .containsExactlyInAnyOrderElementsOf(
              tar.stream().filter(path -> !path.endsWith("/")).toList());
    }
    assertThat(tar)
        .allMatch(path -> path.startsWith(NAME + "/"))
        .contains(NAME + "/bin/rollcall", NAME + "/bin/rollcall.cmd", NAME + "/LICENSE");
  }

  @Test
  @Tag("slow")
  void aReadOnlyPackageGetsItsFastStartUnaskedAndInSilenceOnTheNewestJava() throws IOException {
    User owner = user.with("JAVA_HOME", newestJava().toString());
    sandbox.startBroker(
        Broker.builder().port(0).database(sandbox.folder("broker").resolve("relay.db")));
    owner.shell("mkdir opt; tar xzf '" + archive(".tar.gz") + "' -C opt").exited(0);
    // Root can write anywhere, unless it gives that up.
    String start =
        "[ $UID = 0 ] && as='setpriv --bounding-set=-dac_override'; $as opt/" + NAME + "/";
    try {
      owner.shell("chmod -R a-w opt");
      assertThat(owner.shell(start + SEND).exited(0).err()).isEmpty();
      await()
          .atMost(Running.PATIENCE)
          .until(() -> !owner.shell("find .cache -name 'libsqlite-*'").out().isEmpty());
      assertThat(owner.shell(start + "bin/rollcall inbox --as x").out()).contains("hello");

      Result logged = owner.with("ROLLCALL_JAVA_OPTS", "-verbose:class").shell(start + SEND);
      assertThat(logged.exited(0).err()).isEmpty();
      assertThat(logged.out())
          .contains(
              Stream.of("client.Rollcall", "hpke.HPKE")
                  .map(name -> name + " source: shared objects file")
                  .toList());
      // Only from an AOT cache does Java load a class that the command has no use for.
      assertThat(logged.out().contains("SwarmCommand source: shared objects file"))
          .isEqualTo(featureOf(newestJava()) >= 25);

      // With this option, Java would refuse to start on an AOT cache.
      User particular = owner.with("ROLLCALL_JAVA_OPTS", "-Xshare:auto -verbose:class");
      assertThat(particular.shell(start + SEND + " --urgent").exited(0).out())
          .contains("CommandLine$ITypeConverter source: shared objects file");

      for (String damage :
          List.of(
              "find .cache -size +900k -exec dd if=/dev/zero of={} bs=100k seek=1 count=300 conv=notrunc ';'",
              "find .cache -size +900k -exec truncate -s 100000 {} +")) {
        owner.shell(damage).exited(0);
        Result damaged = owner.shell(start + SEND).exited(0);
        assertThat(damaged.err()).isEmpty();
        assertThat(damaged.out()).startsWith("Queued").hasLineCount(1);
      }
    } finally {
      owner.shell("chmod -R u+w opt");
    }
  }

  @Test
  @Tag("slow")
  void freshSourcesInAnOddFolderBuildOnFirstUse() {
    String sources = "rollcall pom.xml .mvn */pom.xml */src/main";
    User developer =
        user.with("MAVEN_OPTS", "-Duser.home=" + System.getProperty("user.home"))
            .with("PROJECT", Checkout.PROJECT.toString());
    Result first =
        developer.shell(
            """
            mkdir 'clöne d'; trap "rm -r 'clöne d'" EXIT
            (cd "$PROJECT" && tar cf - %s) | tar xf - -C 'clöne d'
            'clöne d/rollcall' whoami --json
            """
                .formatted(sources));
    assertThat(first.exited(0).json().get("pubkey").asText()).isEqualTo(user.key().toString());
  }

  @Test
  void completionOffersCommandsAndOptions() {
    Result offered =
        user.shell(
            """
            source <(rollcall completion)
            offer() { COMP_WORDS=("$@"); COMP_LINE="$*"; COMP_CWORD=$(($# - 1)); _complete_rollcall; echo "${COMPREPLY[*]}"; }
            offer rollcall disc
            offer rollcall send --rep
            """);
    assertThat(offered.out()).isEqualTo("discover\n--reply-to\n");
  }

  private static Path archive(String extension) {
    Path file = Checkout.builtPackage().getParent().resolveSibling(NAME + extension);
    assumeThat(file.toString()).as("-Dquick makes no archives").doesNotContain("/target/quick/");
    return file;
  }

  /** The newest Java that is installed beside this one. */
  private static Path newestJava() throws IOException {
    Path newest = Path.of(System.getProperty("java.home"));
    try (DirectoryStream<Path> siblings = Files.newDirectoryStream(newest.getParent())) {
      for (Path sibling : siblings) {
        newest = featureOf(sibling) > featureOf(newest) ? sibling : newest;
      }
    }
    return newest;
  }

  private static int featureOf(Path javaHome) throws IOException {
    Path release = javaHome.resolve("release");
    Matcher version =
        Pattern.compile("JAVA_VERSION=\"(\\d+)")
            .matcher(Files.isRegularFile(release) ? Files.readString(release) : "");
    return version.find() ? Integer.parseInt(version.group(1)) : 0;
  }
}
