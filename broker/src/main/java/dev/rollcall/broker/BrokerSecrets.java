package dev.rollcall.broker;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.broker.internal.trust.AccessFiles;
import dev.rollcall.broker.internal.trust.AccessSettings;
import dev.rollcall.broker.internal.trust.AccessWatch;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.broker.internal.trust.TokenRule;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder in which a broker keeps its access token, its generated certificate and the URLs of
 * its invites. Any process may use it while the broker runs, and the broker follows at once.
 */
public final class BrokerSecrets {
  private static final String CERTIFICATE = "certificate.pem";
  private static final String KEY = "key.pem";
  private static final String TOKEN_KEY = "token-key";
  private static final String OPERATOR_SECRET = "operator-secret";
  private static final String LAST_START = "last-start.json";

  /**
   * How the broker last ran, which decides what its invites must carry.
   *
   * @param fingerprint of the certificate that it served, if it spoke TLS
   * @param givenUrl its first {@code --url}
   * @param likeliestUrl for other machines, unless it served its own alone
   */
  record LastStart(
      List<RelayUrl> urls,
      int port,
      TokenRule tokenRule,
      @Nullable String fingerprint,
      boolean selfSigned,
      @Nullable RelayUrl givenUrl,
      @Nullable RelayUrl likeliestUrl) {
    /** It is read from a file, which may lack these. */
    LastStart {
      Objects.requireNonNull(urls, "urls");
      Objects.requireNonNull(tokenRule, "token_rule");
    }

    /** An authority's certificate is not pinned, so that invites outlive its renewal. */
    @Nullable String pinForOthers() {
      return selfSigned ? fingerprint : null;
    }

    /** The home learns of each renewal, and dials names that a certificate need not list. */
    @Nullable String pinForOwnHome(RelayUrl url) {
      return !url.tls() ? null : url.port() == port ? fingerprint : pinForOthers();
    }
  }

  final AccessFiles access;

  final Path folder;

  private BrokerSecrets(Path folder) {
    this.folder = folder;
    this.access = new AccessFiles(folder);
  }

  /** The folder is made, for its owner alone, when there first is something to keep. */
  public static BrokerSecrets in(Path folder) {
    return new BrokerSecrets(folder);
  }

  /**
   * Makes an invite, and has the broker answer to its URL from now on. Unless the broker is open, a
   * URL beyond this machine also has it ask everyone for the access token.
   */
  public Invite invite(RelayUrl url) {
    return invite(url, access::ensureAccessToken);
  }

  /**
   * Makes an invite with a new access token, which ends the earlier one and all that stands on it.
   */
  public Invite rotate(RelayUrl url) {
    return invite(url, access::writeAccessToken);
  }

  /** The ways to the broker from its own machine, the best first; none if it has never run. */
  public List<Invite> ownInvites() {
    LastStart start = lastStart().orElse(null);
    if (start == null) {
      return List.of();
    }
    String token = access.settings(start.tokenRule).accessToken();
    return Stream.concat(start.urls.stream(), access.invitedUrls().stream())
        .distinct()
        .map(url -> new Invite(url, token, start.pinForOwnHome(url)))
        .toList();
  }

  /**
   * The URL for an invite that names none: the broker's own, else the last invited, else a guess.
   */
  public Optional<RelayUrl> knownUrl() {
    return lastStart()
        .map(
            start -> {
              List<RelayUrl> invited = new ArrayList<>(access.invitedUrls());
              invited.removeIf(
                  url -> url.isLoopback() || (start.fingerprint != null && !url.tls()));
              if (start.givenUrl != null) {
                return start.givenUrl;
              }
              return invited.isEmpty()
                  ? Objects.requireNonNullElse(start.likeliestUrl, start.urls.get(0))
                  : invited.get(invited.size() - 1);
            });
  }

  /** The same way to the broker as its operator, if it is one of {@link #ownInvites}. */
  public Optional<Invite> asOperator(Invite way) {
    Path file = folder.resolve(OPERATOR_SECRET);
    if (Files.notExists(file) || ownInvites().stream().noneMatch(own -> isSameWay(own, way))) {
      return Optional.empty();
    }
    String token = new AccessSettings(way.token(), Set.of()).operatorToken(PrivateFiles.read(file));
    return Optional.of(new Invite(way.url(), token, way.fingerprint()));
  }

  private static boolean isSameWay(Invite own, Invite way) {
    RelayUrl url = way.url();
    boolean alias = url.isLoopback() && own.url().isLoopback() && url.port() == own.url().port();
    return (alias || url.equals(own.url())) && Objects.equals(own.token(), way.token());
  }

  void recordOperator(String secret) {
    Path file = folder.resolve(OPERATOR_SECRET);
    if (Files.notExists(file) || !PrivateFiles.read(file).equals(secret)) {
      PrivateFiles.write(folder, OPERATOR_SECRET, secret + "\n");
    }
  }

  void record(LastStart start) {
    PrivateFiles.changing(
        folder,
        () -> {
          PrivateFiles.write(folder, LAST_START, Json.pretty(start));
          return start.tokenRule == TokenRule.NEVER ? "" : access.ensureAccessToken();
        });
  }

  /** The key under which members' code-host tokens are stored, made if there is none yet. */
  byte[] tokenKey() {
    Path file = folder.resolve(TOKEN_KEY);
    String key =
        PrivateFiles.changing(
            folder,
            () -> {
              if (Files.notExists(file)) {
                PrivateFiles.write(folder, TOKEN_KEY, Hex.random(32) + "\n");
              }
              return PrivateFiles.read(file).toLowerCase(Locale.ROOT);
            });
    if (!Hex.isLowercase(key, 64)) {
      throw ErrorCode.BAD_FILE.because(
          file + " must hold 64 hex digits. Restore it, or delete it and have members join again.");
    }
    return HexFormat.of().parseHex(key);
  }

  /** The generated certificate, made for these hosts if there is none yet. */
  Tls certificate(List<String> hosts, Instant now) {
    return PrivateFiles.changing(
        folder,
        () -> {
          // The certificate is written last, so a crash in between leaves nothing half made.
          if (Files.notExists(folder.resolve(CERTIFICATE))) {
            Tls generated = Tls.generate(hosts, now);
            PrivateFiles.write(folder, KEY, generated.keyPem());
            PrivateFiles.write(folder, CERTIFICATE, generated.certificatePem());
          }
          return Tls.read(folder.resolve(CERTIFICATE), folder.resolve(KEY));
        });
  }

  private Invite invite(RelayUrl url, Supplier<String> token) {
    Optional<LastStart> start = lastStart();
    if (start.isEmpty() && url.tls()) {
      throw ErrorCode.BAD_INVITE.because(
          "No broker has run in this home, so its certificate is not known. Start `rollcall broker --listen 0.0.0.0:7655` first, or set ROLLCALL_HOME to the broker's home.");
    }
    if (start.isPresent() && start.get().fingerprint != null && !url.tls()) {
      throw ErrorCode.BAD_URL.because("The broker speaks TLS, so its URL starts with https://.");
    }
    Invite invite =
        PrivateFiles.changing(
            folder,
            () -> {
              // The token first, since the URL may make a running broker ask for it.
              String current = token.get();
              access.addInvitedUrls(Set.of(url));
              return new Invite(url, current, start.map(LastStart::pinForOthers).orElse(null));
            });
    AccessWatch.awaitNextRead();
    return invite;
  }

  private Optional<LastStart> lastStart() {
    return PrivateFiles.readJson(
        folder.resolve(LAST_START), LastStart.class, "Starting the broker writes it anew.");
  }
}
