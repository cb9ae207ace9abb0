package dev.rollcall.broker.internal.trust;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Login tokens: a key and an expiry under an HMAC. The broker keeps nothing per login, so logins
 * cannot be used up, and they hold on every broker that has the same database. The access token is
 * part of what is signed, so rotating it ends them all. Thread-safe.
 */
public final class LoginTokens {
  static final long LIFETIME_MS = 24 * 3_600_000L;

  public static final String LAYER = "login";
  public static final List<String> SCHEMA =
      List.of("CREATE TABLE login_secret (secret TEXT NOT NULL)");
  private static final String ALGORITHM = "HmacSHA256";
  private static final int KEY_BYTES = 32;
  private static final int CLAIM_BYTES = KEY_BYTES + Long.BYTES;
  private static final int TAG_BYTES = 20;

  /** What a valid token says. */
  record Claim(Pubkey key, long expires) {}

  private final SecretKeySpec secret;

  LoginTokens(String secret) {
    this.secret = new SecretKeySpec(secret.getBytes(US_ASCII), ALGORITHM);
  }

  /** The database must have the {@link #SCHEMA}. */
  public static LoginTokens storedIn(Database database) {
    return new LoginTokens(
        database.transactNow(
            sql -> {
              sql.update(
                  "INSERT INTO login_secret (secret) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM login_secret)",
                  Hex.random(32));
              return sql.first("SELECT secret FROM login_secret", row -> row.getString(1))
                  .orElseThrow();
            }));
  }

  String issue(Pubkey key, AccessSettings settings, long now) {
    ByteBuffer token = ByteBuffer.allocate(CLAIM_BYTES + TAG_BYTES);
    token.put(HexFormat.of().parseHex(key.toString())).putLong(now + LIFETIME_MS);
    token.put(tag(token.array(), settings));
    return Base64.getUrlEncoder().encodeToString(token.array());
  }

  /** Null unless this broker issued the token. Whether it has expired is left to the caller. */
  @Nullable Claim verify(String token, AccessSettings settings) {
    byte[] bytes;
    try {
      bytes = Base64.getUrlDecoder().decode(token);
    } catch (IllegalArgumentException e) {
      return null;
    }
    if (bytes.length != CLAIM_BYTES + TAG_BYTES
        || !MessageDigest.isEqual(
            tag(bytes, settings), Arrays.copyOfRange(bytes, CLAIM_BYTES, bytes.length))) {
      return null;
    }
    Pubkey key = Pubkey.parse(HexFormat.of().formatHex(bytes, 0, KEY_BYTES));
    return new Claim(key, ByteBuffer.wrap(bytes).getLong(KEY_BYTES));
  }

  private byte[] tag(byte[] token, AccessSettings settings) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      mac.update(token, 0, CLAIM_BYTES);
      String accessToken = Objects.requireNonNullElse(settings.accessToken(), "");
      return Arrays.copyOf(mac.doFinal(accessToken.getBytes(UTF_8)), TAG_BYTES);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java has " + ALGORITHM, e);
    }
  }
}
