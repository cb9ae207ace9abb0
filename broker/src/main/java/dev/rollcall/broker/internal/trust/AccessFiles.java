package dev.rollcall.broker.internal.trust;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The files that hold a broker's access token and the URLs of its invites. Whoever writes one must
 * be inside {@link PrivateFiles#changing}.
 */
public final class AccessFiles {
  private static final String ACCESS_TOKEN = "access-token";
  private static final String INVITED_URLS = "invited-urls";
  private static final String AGREED_TOKEN = "agreed-token.json";

  private final Path folder;

  public AccessFiles(Path folder) {
    this.folder = folder;
  }

  public AccessSettings settings(TokenRule tokenRule) {
    Set<RelayUrl> urls = invitedUrls();
    return new AccessSettings(tokenRule.applies(urls) ? accessToken() : null, urls);
  }

  /** What this folder brings to the brokers that share a database. */
  SharedAccess.Share share(TokenRule tokenRule) {
    return PrivateFiles.changing(
        folder,
        () ->
            new SharedAccess.Share(
                settings(tokenRule),
                PrivateFiles.readJson(
                        folder.resolve(AGREED_TOKEN), SharedAccess.Token.class, "Delete it.")
                    .orElse(null)));
  }

  /** Takes over what the brokers agreed on, unless the token was rotated here since {@code own}. */
  void adopt(SharedAccess.Share own, SharedAccess.Share all) {
    PrivateFiles.changing(
        folder,
        () -> {
          SharedAccess.Token agreed = all.agreed();
          if (agreed != null
              && !all.equals(own)
              && accessToken().equals(own.settings().accessToken())) {
            PrivateFiles.write(folder, ACCESS_TOKEN, agreed.token() + "\n");
            PrivateFiles.write(folder, AGREED_TOKEN, Json.pretty(agreed));
          }
          return addInvitedUrls(all.settings().invitedUrls());
        });
  }

  public Set<RelayUrl> addInvitedUrls(Set<RelayUrl> more) {
    Set<RelayUrl> urls = invitedUrls();
    if (urls.addAll(more)) {
      String lines = urls.stream().map(each -> each + "\n").collect(Collectors.joining());
      PrivateFiles.write(folder, INVITED_URLS, lines);
    }
    return urls;
  }

  public String ensureAccessToken() {
    return Files.exists(folder.resolve(ACCESS_TOKEN)) ? accessToken() : writeAccessToken();
  }

  public String writeAccessToken() {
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

  public Set<RelayUrl> invitedUrls() {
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
}
