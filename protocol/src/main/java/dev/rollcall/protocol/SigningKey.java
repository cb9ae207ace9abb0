package dev.rollcall.protocol;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.crypto.AsymmetricCipherKeyPair;
import org.bouncycastle.crypto.digests.SHA512Digest;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.params.X25519PrivateKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.math.ec.rfc8032.Ed25519;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;

/** The private half of an identity. It signs, and opens what was sealed to its public half. */
public final class SigningKey {
  private static final String ED25519_OID = "1.3.101.112";

  private final Ed25519PrivateKeyParameters secret;
  private final Pubkey pubkey;
  private final AsymmetricCipherKeyPair x25519;

  private SigningKey(Ed25519PrivateKeyParameters secret) {
    this.secret = secret;
    this.pubkey = Pubkey.parse(HexFormat.of().formatHex(secret.generatePublicKey().getEncoded()));
    // RFC 8032 takes the scalar from the first half of the seed's hash; X25519 uses the same one.
    SHA512Digest sha512 = new SHA512Digest();
    byte[] hash = new byte[sha512.getDigestSize()];
    sha512.update(secret.getEncoded(), 0, Ed25519.SECRET_KEY_SIZE);
    sha512.doFinal(hash, 0);
    X25519PrivateKeyParameters scalar = new X25519PrivateKeyParameters(hash, 0);
    this.x25519 = new AsymmetricCipherKeyPair(scalar.generatePublicKey(), scalar);
  }

  public static SigningKey generate() {
    return new SigningKey(new Ed25519PrivateKeyParameters(new SecureRandom()));
  }

  public static SigningKey fromSeed(byte[] seed) {
    return new SigningKey(new Ed25519PrivateKeyParameters(seed));
  }

  /** Reads an Ed25519 key in PKCS#8 PEM, as {@code openssl genpkey} writes it. */
  public static SigningKey fromPem(String pem) {
    String expected = "Expected an Ed25519 private key in PKCS#8 PEM.";
    try (PemReader reader = new PemReader(new StringReader(pem))) {
      PemObject block = reader.readPemObject();
      if (block != null
          && PrivateKeyFactory.createKey(block.getContent())
              instanceof Ed25519PrivateKeyParameters key) {
        return new SigningKey(key);
      }
    } catch (IOException | RuntimeException e) {
      throw ErrorCode.BAD_KEY.because(expected, e);
    }
    throw ErrorCode.BAD_KEY.because(expected);
  }

  /** PKCS#8 version 1, without the public half, which is the form that every tool reads. */
  public String toPem() {
    StringWriter pem = new StringWriter();
    try (PemWriter writer = new PemWriter(pem)) {
      AlgorithmIdentifier algorithm =
          new AlgorithmIdentifier(new ASN1ObjectIdentifier(ED25519_OID));
      PrivateKeyInfo info = new PrivateKeyInfo(algorithm, new DEROctetString(seed()));
      writer.writeObject(new PemObject("PRIVATE KEY", info.getEncoded()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return pem.toString();
  }

  public byte[] seed() {
    return secret.getEncoded();
  }

  public Pubkey pubkey() {
    return pubkey;
  }

  byte[] sign(byte[] message) {
    byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
    secret.sign(Ed25519.Algorithm.Ed25519, null, message, 0, message.length, signature, 0);
    return signature;
  }

  AsymmetricCipherKeyPair x25519() {
    return x25519;
  }
}
