package dev.rollcall.client.internal.home;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.BotToken;
import dev.rollcall.protocol.identity.Line;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A home's files, and the key that only the library sees. */
public final class HomeFolder implements Home {
  public static final String BOT_VARIABLE = "ROLLCALL_BOT_TOKEN";

  private static final String BOT_FILE = "bot.token";
  private static final String RELAYS = "relays";
  private static final String OWN_BROKER = "own_broker";

  private final Path folder;
  private final Map<String, String> environment;
  private final PrivateFolder files;
  private final JsonFile settings;
  private final PeerFile peers;
  private final @Nullable Line givenBot;
  private volatile @Nullable SigningKey key;

  public HomeFolder(Path folder, Map<String, String> environment) {
    String token = HomeLocation.variable(environment, BOT_VARIABLE).orElse(null);
    this.givenBot = token == null ? null : BotToken.parse(token, BOT_VARIABLE);
    this.folder =
        givenBot == null
            ? folder.toAbsolutePath()
            : HomeLocation.ofBot(folder.toAbsolutePath(), givenBot.key().pubkey());

    this.environment = Map.copyOf(environment);
    this.files = new PrivateFolder(this.folder);
    this.settings = JsonFile.versioned(files, "settings.json", 1);
    this.peers = new PeerFile(JsonFile.unversioned(files, "peers.json"), this::pubkey);
  }

  @Override
  public Path folder() {
    return folder;
  }

  @Override
  public Pubkey pubkey() {
    return key().pubkey();
  }

  @Override
  public Pubkey identity() {
    Pubkey own = pubkey();
    // It counts for one key only, so that deleting that key's file makes a new identity.
    return settings.parse(
        json -> Pubkey.parse(json.path("identity_of").path(own.toString()).asText(own.toString())));
  }

  /** Notes what the store's log says, for those who need not open the store. */
  public void setIdentity(Pubkey identity) {
    String own = pubkey().toString();
    if (!identity().equals(identity)) {
      settings.edit(json -> json.putObject("identity_of").put(own, identity.toString()));
    }
  }

  @Override
  public String name() {
    String name =
        settings.parse(
            json -> json.hasNonNull("name") ? Names.require(Json.text(json, "name")) : null);
    if (name == null) {
      String first = Names.require(bot().map(Line::name).orElseGet(Names::ofThisMachine));
      // Another process may have chosen a name meanwhile.
      nameIfUnnamed(first);
      return name();
    }
    return name;
  }

  @Override
  public void nameIfUnnamed(String name) {
    String valid = Names.require(name);
    settings.edit(json -> json.put("name", json.path("name").asText(valid)));
  }

  @Override
  public void rename(String name) {
    String valid = Names.require(name);
    settings.edit(json -> json.put("name", valid));
  }

  @Override
  public boolean isBot() {
    return bot().isPresent();
  }

  @Override
  public String sharedSession() {
    if (!isBot()) {
      return Rollcall.SHARED_SESSION;
    }
    // A home from 0.1.0 keeps the session that its mail and its handle are under.
    return files
        .readOrCreate(
            "session.id", () -> Rollcall.SHARED_SESSION + (hasStore() ? "" : "-" + Hex.random(6)))
        .strip();
  }

  /** The token that the environment gives, or else the one that a controller left for its seats. */
  public Optional<Line> bot() {
    if (givenBot != null || !Files.exists(folder.resolve(BOT_FILE))) {
      return Optional.ofNullable(givenBot);
    }
    return Optional.of(BotToken.parse(files.read(BOT_FILE), folder.resolve(BOT_FILE).toString()));
  }

  public void storeBot(Line bot) {
    files.replace(BOT_FILE, bot.encode() + "\n");
  }

  @Override
  public PeerFile peers() {
    return peers;
  }

  @Override
  public List<Invite> relays() {
    List<Invite> named = new ArrayList<>();
    for (String url : variable("ROLLCALL_URL").orElse("").split(",")) {
      if (!url.isBlank()) {
        named.add(accessTo(RelayUrl.parse(url)));
      }
    }
    if (!named.isEmpty()) {
      return named;
    }
    List<Invite> added = added();
    if (!added.isEmpty()) {
      return added.stream().map(invite -> accessTo(invite.url())).toList();
    }
    List<Invite> own = stored(OWN_BROKER);
    return List.of(own.isEmpty() ? Invite.to(RelayUrl.LOCAL) : own.get(0));
  }

  @Override
  public void addRelay(Invite invite) {
    settings.edit(
        json -> {
          without(json, invite.url()).add(invite.toJson());
          // This home's own broker may once have run where a tunnel to another one ends.
          listIn(json, OWN_BROKER).removeIf(way -> isOutdated(Invite.fromJson(way), invite));
        });
  }

  /** Stores the relay at which its identity's log is written. */
  public void putRelayFirst(Invite invite) {
    addRelay(invite);
    settings.edit(json -> without(json, invite.url()).insert(0, invite.toJson()));
  }

  @Override
  public boolean removeRelay(RelayUrl url) {
    int before = stored(RELAYS).size();
    settings.edit(json -> without(json, url));
    return stored(RELAYS).size() < before;
  }

  @Override
  public void setOwnBroker(List<Invite> ways) {
    settings.edit(
        json -> json.putArray(OWN_BROKER).addAll(ways.stream().map(Invite::toJson).toList()));
  }

  /** A relay with the token and fingerprint that are stored for it, under any loopback name. */
  public Invite accessTo(RelayUrl url) {
    // One seat that runs `invite --url` must not take the bot's token from the others.
    List<Invite> known = new ArrayList<>(isBot() ? List.of() : stored(OWN_BROKER));
    known.addAll(added());
    known.removeIf(invite -> !isSameRelay(invite.url(), url));
    known.sort((a, b) -> Boolean.compare(a.token() == null, b.token() == null));
    return known.isEmpty()
        ? Invite.to(url)
        : new Invite(url, known.get(0).token(), known.get(0).fingerprint());
  }

  public SigningKey key() {
    SigningKey loaded = key;
    if (loaded == null) {
      loaded = bot().map(Line::key).orElseGet(this::ownKey);
      key = loaded;
    }
    return loaded;
  }

  boolean hasStore() {
    return Files.exists(folder.resolve("state.db"));
  }

  public PrivateFolder files() {
    return files;
  }

  public Map<String, String> environment() {
    return environment;
  }

  public Optional<String> variable(String name) {
    return HomeLocation.variable(environment, name);
  }

  private SigningKey ownKey() {
    String pem = files.readOrCreate("identity.pem", () -> SigningKey.generate().toPem());
    try {
      return SigningKey.fromPem(pem);
    } catch (RollcallException e) {
      throw ErrorCode.BAD_FILE.because(
          folder.resolve("identity.pem")
              + " is damaged. "
              + e.getMessage()
              + " Restore it from a backup, or delete it to get a new key and pair again.",
          e);
    }
  }

  private List<Invite> added() {
    List<Invite> added = stored(RELAYS);
    return added.isEmpty() ? bot().map(Line::relay).stream().toList() : added;
  }

  private List<Invite> stored(String list) {
    return settings.parse(
        json -> listIn(json.deepCopy(), list).valueStream().map(Invite::fromJson).toList());
  }

  private static ArrayNode without(ObjectNode settings, RelayUrl url) {
    return listIn(settings, RELAYS).removeIf(relay -> Invite.fromJson(relay).url().equals(url));
  }

  private static ArrayNode listIn(ObjectNode settings, String list) {
    if (settings.hasNonNull(list) && !settings.get(list).isArray()) {
      throw ErrorCode.BAD_FILE.because("\"" + list + "\" must be a list, in [ and ].");
    }
    return settings.withArrayProperty(list);
  }

  private static boolean isOutdated(Invite old, Invite fresh) {
    return isSameRelay(old.url(), fresh.url()) && !Objects.equals(old.token(), fresh.token());
  }

  private static boolean isSameRelay(RelayUrl one, RelayUrl other) {
    String host = one.isLoopback() && other.isLoopback() ? other.host() : one.host();
    return other.equals(new RelayUrl(one.tls(), host, one.port(), one.path()));
  }
}
