package dev.rollcall.broker.internal.trust;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/** A private key and its certificate chain. */
public record Tls(PrivateKey key, List<X509Certificate> chain) {
  private static final Duration GENERATED_LIFETIME = Duration.ofDays(100 * 365);

  /** Reads PEM files. The key may be PKCS#8, PKCS#1 or SEC 1, and both may be in one file. */
  public static Tls read(Path certificateFile, Path keyFile) {
    Tls tls = new Tls(readKey(keyFile), readChain(certificateFile));
    if (!tls.keyFitsCertificate()) {
      throw ErrorCode.BAD_FILE.because(
          "The key in %s does not belong to the first certificate in %s. Give the matching pair."
              .formatted(keyFile, certificateFile));
    }
    return tls;
  }

  /** A self-signed certificate. Clients pin it; the names are for tools such as curl. */
  public static Tls generate(List<String> hosts, Instant now) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair pair = generator.generateKeyPair();
      X500Name name = new X500Name("CN=Rollcall broker");
      GeneralName[] names = hosts.stream().map(Tls::alternativeName).toArray(GeneralName[]::new);
      X509CertificateHolder certificate =
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(127, new SecureRandom()),
                  Date.from(now.minus(Duration.ofDays(1))),
                  Date.from(now.plus(GENERATED_LIFETIME)),
                  name,
                  pair.getPublic())
              .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
              .addExtension(
                  Extension.extendedKeyUsage,
                  false,
                  new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate()));
      return new Tls(
          pair.getPrivate(),
          List.of(new JcaX509CertificateConverter().getCertificate(certificate)));
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException("Every Java can make a P-256 certificate", e);
    }
  }

  public SslContext serverContext() {
    try {
      return SslContextBuilder.forServer(key, chain)
          .sslProvider(SslProvider.JDK)
          .protocols("TLSv1.3", "TLSv1.2")
          .sessionCacheSize(1024)
          .build();
    } catch (IOException e) {
      throw ErrorCode.BAD_FILE.because(
          "The certificate cannot be used: " + e.getMessage() + ". Give another.", e);
    }
  }

  /** The SHA-256 of the certificate, as an invite carries it. */
  public String fingerprint() {
    return Hex.sha256(certificateDer());
  }

  public boolean isSelfSigned() {
    X509Certificate certificate = chain.get(0);
    return certificate.getIssuerX500Principal().equals(certificate.getSubjectX500Principal());
  }

  public String certificatePem() {
    return pem("CERTIFICATE", certificateDer());
  }

  public String keyPem() {
    return pem("PRIVATE KEY", key.getEncoded());
  }

  @Override
  public String toString() {
    return "certificate " + fingerprint();
  }

  private byte[] certificateDer() {
    try {
      return chain.get(0).getEncoded();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("A certificate that was read can be written", e);
    }
  }

  private boolean keyFitsCertificate() {
    String algorithm =
        switch (key.getAlgorithm()) {
          case "EC" -> "SHA256withECDSA";
          case "RSA" -> "SHA256withRSA";
          default -> key.getAlgorithm();
        };
    try {
      Signature signature = Signature.getInstance(algorithm);
      signature.initSign(key);
      byte[] proof = signature.sign();
      signature.initVerify(chain.get(0).getPublicKey());
      return signature.verify(proof);
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  private static PrivateKey readKey(Path file) {
    try {
      for (Object block : readBlocks(file)) {
        Object key = block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block;
        if (key instanceof PrivateKeyInfo info) {
          return new JcaPEMKeyConverter().getPrivateKey(info);
        }
      }
    } catch (IOException e) {
      throw ErrorCode.BAD_FILE.because(
          "The key in " + file + " is of an unknown kind. Give an RSA or EC key.", e);
    }
    throw ErrorCode.BAD_FILE.because(
        file + " holds no PEM private key without a passphrase. Give one that does.");
  }

  private static List<X509Certificate> readChain(Path file) {
    List<X509Certificate> chain = new ArrayList<>();
    try {
      for (Object block : readBlocks(file)) {
        if (block instanceof X509CertificateHolder certificate) {
          chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
        }
      }
    } catch (GeneralSecurityException e) {
      throw ErrorCode.BAD_FILE.because(
          "A certificate in " + file + " is damaged. Copy it again.", e);
    }
    if (chain.isEmpty()) {
      throw ErrorCode.BAD_FILE.because(file + " holds no PEM certificate. Give one that does.");
    }
    return chain;
  }

  private static List<Object> readBlocks(Path file) {
    List<Object> blocks = new ArrayList<>();
    try (PEMParser parser = new PEMParser(new StringReader(PrivateFiles.read(file)))) {
      for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
        blocks.add(block);
      }
    } catch (IOException | IllegalStateException e) {
      throw ErrorCode.BAD_FILE.because(
          file + " is not valid PEM: " + e.getMessage() + ". Copy it again.", e);
    }
    return blocks;
  }

  private static GeneralName alternativeName(String host) {
    String bare = host.replace("[", "").replace("]", "");
    boolean address = NetUtil.isValidIpV4Address(bare) || NetUtil.isValidIpV6Address(bare);
    return new GeneralName(address ? GeneralName.iPAddress : GeneralName.dNSName, bare);
  }

  private static String pem(String type, byte[] der) {
    StringWriter text = new StringWriter();
    try (PemWriter writer = new PemWriter(text)) {
      writer.writeObject(new PemObject(type, der));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
