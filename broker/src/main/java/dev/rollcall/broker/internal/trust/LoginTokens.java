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
 * cannot be used up, and they hold on every broker that has the same database. The access token, or
 * the id of a key's own, is part of what is signed, so they end with it. Thread-safe.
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

  private static final int ID_BYTES = 16;
  private static final String LABEL = "rollcall/access/1";

  /** Stands for the operator's token where another's id would. */
  static final String OPERATOR = "00".repeat(ID_BYTES);

  /**
   * What a valid token says.
   *
   * @param ownToken the id of the access token that it stands on, unless that is the shared one
   */
  record Claim(Pubkey key, long expires, @Nullable String ownToken, boolean isOperator) {}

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

  /** For a home that can read the broker's secrets. Every broker on a database has the same. */
  public String operatorSecret() {
    return mac("operator");
  }

  /** In hex. The label fills the place of a login's key, so that neither passes for the other. */
  public String mac(String text) {
    return HexFormat.of().formatHex(hmac(Arrays.copyOf(LABEL.getBytes(UTF_8), KEY_BYTES), text));
  }

  /**
   * @param accessToken the id of the key's own, or {@link #OPERATOR}; null for the shared one
   */
  String issue(Pubkey key, @Nullable String accessToken, AccessSettings settings, long now) {
    byte[] id = HexFormat.of().parseHex(Objects.requireNonNullElse(accessToken, ""));
    ByteBuffer token = ByteBuffer.allocate(CLAIM_BYTES + id.length + TAG_BYTES);
    token.put(HexFormat.of().parseHex(key.toString())).putLong(now + LIFETIME_MS).put(id);
    token.put(tag(token.array(), settings));
    return Base64.getUrlEncoder().encodeToString(token.array());
  }

  /** Null unless this broker issued the token. Whether it still holds is left to the caller. */
  @Nullable Claim verify(String token, AccessSettings settings) {
    byte[] bytes;
    try {
      bytes = Base64.getUrlDecoder().decode(token);
    } catch (IllegalArgumentException e) {
      return null;
    }
    int tagAt = bytes.length - TAG_BYTES;
    if ((tagAt != CLAIM_BYTES && tagAt != CLAIM_BYTES + ID_BYTES)
        || !MessageDigest.isEqual(
            tag(bytes, settings), Arrays.copyOfRange(bytes, tagAt, bytes.length))) {
      return null;
    }
    Pubkey key = Pubkey.parse(HexFormat.of().formatHex(bytes, 0, KEY_BYTES));
    String id = idIn(bytes);
    return new Claim(
        key, ByteBuffer.wrap(bytes).getLong(KEY_BYTES), isOwn(id) ? id : null, id.equals(OPERATOR));
  }

  private static String idIn(byte[] token) {
    return HexFormat.of().formatHex(token, CLAIM_BYTES, token.length - TAG_BYTES);
  }

  private static boolean isOwn(String id) {
    return !id.isEmpty() && !id.equals(OPERATOR);
  }

  private byte[] tag(byte[] token, AccessSettings settings) {
    String id = idIn(token);
    String shared = Objects.requireNonNullElse(settings.accessToken(), "");
    // No shared token has a space, so a claim with an id cannot pass for one without.
    String after = id.isEmpty() ? shared : isOwn(id) ? " " : " " + shared;
    return Arrays.copyOf(hmac(Arrays.copyOf(token, token.length - TAG_BYTES), after), TAG_BYTES);
  }

  private byte[] hmac(byte[] first, String second) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      mac.update(first);
      return mac.doFinal(second.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java has " + ALGORITHM, e);
    }
  }
}
