package dev.rollcall.broker;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.broker.internal.trust.Admission;
import dev.rollcall.broker.internal.trust.AdmissionWatch;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder in which a broker keeps its access token, its generated certificate and the URLs of
 * its invites. Any process may use it while the broker runs, and the broker follows at once.
 */
public final class BrokerSecrets {
  private static final String ACCESS_TOKEN = "access-token";
  private static final String INVITED_URLS = "invited-urls";
  private static final String CERTIFICATE = "certificate.pem";
  private static final String KEY = "key.pem";
  private static final String AGREED_TOKEN = "agreed-token.json";
  private static final String TOKEN_KEY = "token-key";
  private static final String LAST_START = "last-start.json";

  /**
   * How the broker last ran, which decides what its invites must carry.
   *
   * @param fingerprint of the certificate that it served, if it spoke TLS
   */
  record LastStart(
      List<RelayUrl> urls,
      int port,
      TokenRule tokenRule,
      @Nullable String fingerprint,
      boolean selfSigned) {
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

  private final Path folder;

  private BrokerSecrets(Path folder) {
    this.folder = folder;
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
    return invite(url, this::ensureAccessToken);
  }

  /** Makes an invite with a new access token, which ends every earlier invite and login. */
  public Invite rotate(RelayUrl url) {
    return invite(url, this::writeAccessToken);
  }

  /** The ways to the broker from its own machine, the best first; none if it has never run. */
  public List<Invite> ownInvites() {
    LastStart start = lastStart().orElse(null);
    if (start == null) {
      return List.of();
    }
    String token = admission(start.tokenRule).accessToken();
    return Stream.concat(start.urls.stream(), invitedUrls().stream())
        .distinct()
        .map(url -> new Invite(url, token, start.pinForOwnHome(url)))
        .toList();
  }

  void record(LastStart start) {
    PrivateFiles.changing(
        folder,
        () -> {
          PrivateFiles.write(folder, LAST_START, Json.pretty(start));
          return start.tokenRule == TokenRule.NEVER ? "" : ensureAccessToken();
        });
  }

  Admission admission(TokenRule tokenRule) {
    Set<RelayUrl> urls = invitedUrls();
    return new Admission(tokenRule.applies(urls) ? accessToken() : null, urls);
  }

  /** What this folder brings to the brokers that share a database. */
  SharedAdmission.Share share(TokenRule tokenRule) {
    return PrivateFiles.changing(
        folder,
        () ->
            new SharedAdmission.Share(
                admission(tokenRule),
                json(AGREED_TOKEN, SharedAdmission.Token.class, "Delete it.").orElse(null)));
  }

  /** Takes over what the brokers agreed on, unless the token was rotated here since {@code own}. */
  void adopt(SharedAdmission.Share own, SharedAdmission.Share all) {
    PrivateFiles.changing(
        folder,
        () -> {
          SharedAdmission.Token agreed = all.agreed();
          if (agreed != null
              && !all.equals(own)
              && accessToken().equals(own.admission().accessToken())) {
            PrivateFiles.write(folder, ACCESS_TOKEN, agreed.token() + "\n");
            PrivateFiles.write(folder, AGREED_TOKEN, Json.pretty(agreed));
          }
          return addInvitedUrls(all.admission().invitedUrls());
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
              addInvitedUrls(Set.of(url));
              return new Invite(url, current, start.map(LastStart::pinForOthers).orElse(null));
            });
    AdmissionWatch.outlastEveryLook();
    return invite;
  }

  private Set<RelayUrl> addInvitedUrls(Set<RelayUrl> more) {
    Set<RelayUrl> urls = invitedUrls();
    if (urls.addAll(more)) {
      String lines = urls.stream().map(each -> each + "\n").collect(Collectors.joining());
      PrivateFiles.write(folder, INVITED_URLS, lines);
    }
    return urls;
  }

  private String ensureAccessToken() {
    return Files.exists(folder.resolve(ACCESS_TOKEN)) ? accessToken() : writeAccessToken();
  }

  private String writeAccessToken() {
    String token = Hex.random(32);
    PrivateFiles.write(folder, ACCESS_TOKEN, token + "\n");
    return token;
  }

  private String accessToken() {
    Path file = folder.resolve(ACCESS_TOKEN);
    String token = PrivateFiles.read(file);
    if (!token.matches("[!-~]{16,512}")) {
      throw ErrorCode.BAD_FILE.because(
          file
              + " must hold one token of 16 to 512 printable characters. `rollcall invite --rotate` writes a new one.");
    }
    return token;
  }

  private Set<RelayUrl> invitedUrls() {
    Path file = folder.resolve(INVITED_URLS);
    Set<RelayUrl> urls = new LinkedHashSet<>();
    List<String> lines = Files.exists(file) ? PrivateFiles.read(file).lines().toList() : List.of();
    for (String line : lines) {
      try {
        if (!line.isBlank()) {
          urls.add(RelayUrl.parse(line));
        }
      } catch (RollcallException e) {
        throw ErrorCode.BAD_FILE.because(file + " must hold one URL a line. " + e.getMessage(), e);
      }
    }
    return urls;
  }

  private Optional<LastStart> lastStart() {
    return json(LAST_START, LastStart.class, "Starting the broker writes it anew.");
  }

  private <T> Optional<T> json(String name, Class<T> type, String advice) {
    Path file = folder.resolve(name);
    try {
      return Files.exists(file)
          ? Optional.of(Json.parse(Files.readAllBytes(file), type))
          : Optional.empty();
    } catch (IOException | RollcallException e) {
      throw ErrorCode.BAD_FILE.because("Cannot read " + file + ". " + advice, e);
    }
  }
}
