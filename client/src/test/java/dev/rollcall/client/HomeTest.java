package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.client.internal.home.PeerFile;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HomeTest {
  private static final Pubkey BOB = SigningKey.generate().pubkey();
  private static final Pubkey CAROL = SigningKey.generate().pubkey();

  @TempDir Path folder;

  @Test
  void manyPeersChangeAtOnceAndABadOneHoldsUpNoOther() {
    PeerFile peers = ((HomeFolder) Home.at(folder)).peers();
    List<Pubkey> keys = Stream.generate(() -> SigningKey.generate().pubkey()).limit(4).toList();
    peers.add("ann", keys.get(0));
    peers.add("bob", keys.get(1));

    peers.change(
        Set.copyOf(keys),
        List.of(
            new Peer("bob", keys.get(0)),
            new Peer("ann", keys.get(1)),
            new Peer("no/name", keys.get(2)),
            new Peer("Ann", keys.get(3))));

    assertThat(peers.list())
        .extracting(Peer::key)
        .containsExactly(keys.get(0), keys.get(1), keys.get(3));
    assertThat(peers.list())
        .extracting(Peer::name)
        .containsExactly("bob", "ann", Names.qualified("Ann", keys.get(3)));
  }

  @Test
  void firstUsersAgreeOnOneOwnerOnlyKey() throws IOException {
    Path fresh = folder.resolve("new/home");

    assertThat(IntStream.range(0, 8).parallel().mapToObj(i -> Home.at(fresh).pubkey()).distinct())
        .hasSize(1);
    assertThat(
            PosixFilePermissions.toString(
                Files.getPosixFilePermissions(fresh.resolve("identity.pem"))))
        .isEqualTo("rw-------");
  }

  @Test
  void anEmptiedIdentityIsAnErrorNeverANewKey() throws IOException {
    Path identity = Files.createFile(folder.resolve("identity.pem"));

    assertThatThrownBy(Home.at(folder)::pubkey).hasMessageContaining(identity.toString());
    assertThat(identity).isEmptyFile();
  }

  @Test
  void handEditedPeersLoadAndKeepTheirNotes() throws IOException {
    Path file =
        write(
            "\uFEFF{\r\n \" Bob\": {\"key\": \" "
                + BOB.toString().toUpperCase(Locale.ROOT)
                + "\", \"note\": \"ops\"}\r\n}\r\n");
    Peers peers = Home.at(folder).peers();

    peers.add("carol", CAROL);
    assertThat(peers.list()).containsExactly(new Peer("Bob", BOB), new Peer("carol", CAROL));
    assertThat(peers.resolve("BOB")).isEqualTo(BOB);
    assertThat(file).content().contains("ops");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{~\"bob\":{\"key\":\"KEY\"},~}|line 3",
        "{\"bob\":{\"key\":\"abc\"}}|Peer \"bob\"",
        "{\"bob\":{\"key\":\"KEY\"},\"Bob\":{\"key\":\"KEY\"}}|twice",
        "[]|JSON object"
      })
  void brokenPeersAreNamedAndLeftAlone(String content, String cause) throws IOException {
    String text = content.replace("KEY", BOB.toString()).replace('~', '\n');
    Path file = write(text);

    assertThatThrownBy(() -> Home.at(folder).peers().add("carol", CAROL))
        .hasMessageContaining(file.toString())
        .hasMessageContaining(cause);
    assertThat(file).hasContent(text);
  }

  @Test
  void aNameNeverMovesAndRemovingEndsAllTrust() {
    Peers peers = Home.at(folder).peers();
    peers.add("bob", BOB);
    peers.add("robert", BOB);

    assertThatThrownBy(() -> peers.add("Bob", CAROL)).hasMessageContaining("already names");
    assertThatThrownBy(() -> peers.resolve("bobb")).hasMessageContaining("Did you mean bob?");
    Home.at(folder).peers().remove("robert");
    assertThat(peers.nameOf(BOB)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "Self", "a#b", "a/b", "-x", "@x", "a\u001b[2J", "a\u202eb"})
  void someNamesWouldMislead(String name) {
    assertThatThrownBy(() -> Home.at(folder).peers().add(name, BOB))
        .hasMessageContaining("A name is");
    assertThat(Names.require(Names.sanitize(name))).matches("\\w[\\w-]*");
  }

  @Test
  void theLatestTokenHoldsWhereAnInviteAndTheOwnBrokerShareAUrl() {
    RelayUrl url = RelayUrl.parse("http://127.0.0.1:9");
    Invite tunnel = new Invite(url, "tunnel", null);
    Invite rotated = new Invite(url, "rotated", null);
    Home home = Home.at(folder);

    home.addRelay(tunnel);
    home.setOwnBroker(List.of(Invite.to(url)));
    assertThat(((HomeFolder) home).accessTo(url)).isEqualTo(tunnel);

    home.setOwnBroker(List.of(rotated));
    assertThat(home.relays()).containsExactly(rotated);

    home.addRelay(tunnel);
    assertThat(home.relays()).containsExactly(tunnel);
  }

  @Test
  void aHandEditedNameFollowsTheRulesForNames() throws IOException {
    Path settings = Files.writeString(folder.resolve("settings.json"), "{\"name\": \" Zoë \"}");
    assertThat(Home.at(folder).name()).isEqualTo("Zoë");

    Files.writeString(settings, "{\"name\": \"\"}");
    assertThatThrownBy(Home.at(folder)::name).hasMessageContainingAll("settings.json", "A name is");
  }

  @Test
  void relaysThatAreNoListAreAnErrorRatherThanTheLocalRelay() throws IOException {
    Files.writeString(folder.resolve("settings.json"), "{\"relays\": \"https://relay.example\"}");

    assertThatThrownBy(Home.at(folder)::relays)
        .hasMessageContainingAll("settings.json", "must be a list");
  }

  @Test
  void aStoredTokenAppliesHoweverItsRelayIsNamed() {
    Invite far = new Invite(RelayUrl.parse("https://relay.example/mail"), "far", null);
    Invite own = new Invite(RelayUrl.parse("https://127.0.0.1:9"), "own", "ab".repeat(32));
    Home home = Home.at(folder);
    assertThat(home.relays()).containsExactly(Invite.to(RelayUrl.LOCAL));
    home.setOwnBroker(List.of(own));
    assertThat(home.relays()).containsExactly(own);
    home.addRelay(new Invite(far.url(), "rotated", null));
    home.addRelay(far);
    assertThat(home.relays()).containsExactly(far);

    String urls = "https://Relay.Example:443/mail/, https://localhost:9,http://relay.example/mail";
    assertThat(Home.from(Map.of("ROLLCALL_HOME", folder.toString(), "ROLLCALL_URL", urls)).relays())
        .extracting(Invite::token)
        .containsExactly("far", "own", null);
  }

  @ParameterizedTest
  @CsvSource({
    "Linux,XDG_DATA_HOME,'',/u/.local/share/rollcall",
    "Linux,XDG_DATA_HOME,/data,/data/rollcall",
    "Linux,ROLLCALL_HOME,~/mail,/u/mail",
    "Mac OS X,UNUSED,x,/u/Library/Application Support/rollcall",
    "Windows 11,LOCALAPPDATA,/local,/local/rollcall"
  })
  void theHomeIsInThePlatformsUsualFolder(
      String system, String variable, String value, Path expected) {
    assertThat(HomeLocation.of(Map.of("HOME", "/u", variable, value), system)).isEqualTo(expected);
  }

  private Path write(String peers) throws IOException {
    return Files.writeString(folder.resolve("peers.json"), peers);
  }
}
