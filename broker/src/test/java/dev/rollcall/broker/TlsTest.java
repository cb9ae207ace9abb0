package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
  private static final Tls OWN = Tls.generate(List.of("localhost"), Instant.now());

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;

  @Test
  void listeningWidelyMakesACertificateOnce() throws Exception {
    BrokerSecrets secrets = BrokerSecrets.in(folder.resolve("broker"));
    broker.settings.listen("0.0.0.0", 0).secrets(secrets).clock(InstantSource.system());
    Invite first = secrets.invite(broker.running().publicUrl().orElseThrow());
    broker.stop();

    broker.running();
    Tls kept = Tls.read(folder.resolve("broker/certificate.pem"), folder.resolve("broker/key.pem"));
    assertThat(first.fingerprint()).isEqualTo(kept.fingerprint());
    try (Wire wire = connectTrusting(kept)) {
      wire.get("/roster").expect(ErrorCode.BAD_ACCESS_TOKEN);
      wire.header("Host", first.url().host()).bearer(first.token()).get("/roster").expect(200);
    }
    assertThat(broker.connect().get("/healthz").expect(ErrorCode.BAD_URL)).contains("https://");
    try (Stream<Path> files = Files.walk(folder.resolve("broker"))) {
      for (Path file : files.toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
            .endsWith("------");
      }
    }
  }

  @Test
  void servesAnOwnCertificateAsAnEditorSavedIt() throws Exception {
    String both = "\uFEFF" + (OWN.keyPem() + OWN.certificatePem()).replace("\n", "\r\n");
    Path file = Files.writeString(folder.resolve("both.pem"), both);
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    broker.settings.tls(file, file).secrets(secrets);

    try (Wire wire = connectTrusting(OWN)) {
      wire.get("/healthz").expect(200);
    }
    assertThat(secrets.invite(broker.running().url()).fingerprint()).isEqualTo(OWN.fingerprint());
  }

  @Test
  void aRenewedCertificateIsServedWithoutARestart() throws Exception {
    Path certificate = Files.writeString(folder.resolve("cert.pem"), OWN.certificatePem());
    Path key = Files.writeString(folder.resolve("key.pem"), OWN.keyPem());
    BrokerSecrets secrets = BrokerSecrets.in(folder.resolve("broker"));
    CompletableFuture<Void> told = new CompletableFuture<>();
    broker
        .settings
        .tls(certificate, key)
        .secrets(secrets)
        .onAccessChange(() -> told.complete(null));
    Tls renewed = Tls.generate(List.of("localhost"), Instant.now());
    try (Wire before = connectTrusting(OWN)) {
      Files.writeString(certificate, renewed.certificatePem());
      before.get("/healthz").expect(200);
      Files.writeString(key, renewed.keyPem());

      assertThat(told).succeedsWithin(Duration.ofSeconds(30));

      before.get("/healthz").expect(200);
    }
    try (Wire after = connectTrusting(renewed)) {
      after.get("/healthz").expect(200);
    }
    assertThat(secrets.ownInvites().get(0).fingerprint()).isEqualTo(renewed.fingerprint());
  }

  @Test
  void anAuthoritysCertificateIsPinnedOnlyInTheBrokersOwnHome() throws Exception {
    KeyPair pair = KeyPairGenerator.getInstance("RSA").generateKeyPair();
    Date now = Date.from(Instant.now());
    var issued =
        new JcaX509v3CertificateBuilder(
                new X500Name("CN=Authority"),
                BigInteger.ONE,
                now,
                now,
                new X500Name("CN=relay.example"),
                pair.getPublic())
            .build(new JcaContentSignerBuilder("SHA256withRSA").build(pair.getPrivate()));
    Path file = folder.resolve("both.pem");
    try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
      pem.writeObject(pair.getPrivate());
      pem.writeObject(issued);
    }
    assertThat(file).content().startsWith("-----BEGIN RSA PRIVATE KEY-----");
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    broker.settings.tls(file, file).secrets(secrets);

    assertThat(secrets.invite(broker.running().url()).fingerprint()).isNull();
    assertThat(secrets.ownInvites().get(0).fingerprint())
        .isEqualTo(Tls.read(file, file).fingerprint());
  }

  @Test
  void namesWhatIsWrongWithTheFiles() throws IOException {
    Path certificate = Files.writeString(folder.resolve("cert.pem"), OWN.certificatePem());
    String stranger = Tls.generate(List.of("localhost"), Instant.now()).keyPem();
    Path key = Files.writeString(folder.resolve("key.pem"), stranger);

    assertThatThrownBy(() -> Tls.read(certificate, key)).hasMessageContaining("does not belong");
    assertThatThrownBy(() -> Tls.read(key, certificate)).hasMessageContaining("no PEM private key");
    assertThatThrownBy(() -> Tls.read(folder.resolve("x"), key))
        .hasMessageContaining("no such file");
  }

  private Wire connectTrusting(Tls server) throws Exception {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    trusted.setCertificateEntry("broker", server.chain().get(0));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return new Wire(context.getSocketFactory().createSocket("127.0.0.1", broker.running().port()));
  }
}
