package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateFactory;
import java.security.spec.ECGenParameterSpec;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import okhttp3.ConnectionSpec;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.sqlite.JDBC;

/**
 * Initialises what a client needs on all cores at once, and throws the results away. Each library
 * has one thread, and the command waits for them all: two threads that initialise the same classes
 * could deadlock. It need not wait for Java's own TLS, which is made for many threads.
 */
public final class Warmup implements Runnable {
  private record Sample(Object tree, Address address) {}

  private enum Part {
    JSON,
    RECORDS,
    CRYPTOGRAPHY,
    SQLITE,
    HTTP,
    CURVE,
    TLS
  }

  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private final Part part;
  private final Semaphore finished;

  private Warmup(Part part, Semaphore finished) {
    this.part = part;
    this.finished = finished;
  }

  /** Returns what waits for the end. Only a process's first command has anything to wait for. */
  public static Runnable begin(boolean bindsRecords, Map<String, String> environment) {
    if (BEGUN.getAndSet(true)) {
      return () -> {};
    }
    Semaphore libraries = new Semaphore(0);
    int count =
        start(
            libraries,
            bindsRecords ? Part.RECORDS : Part.JSON,
            Part.CRYPTOGRAPHY,
            Part.SQLITE,
            Part.HTTP);
    if (mayUseTls(environment)) {
      start(new Semaphore(0), Part.CURVE, Part.TLS);
    }
    return () -> libraries.acquireUninterruptibly(count);
  }

  @Override
  public void run() {
    try {
      switch (part) {
        case JSON, RECORDS -> json(part == Part.RECORDS);
        case CRYPTOGRAPHY -> cryptography();
        case SQLITE -> sqlite();
        case HTTP -> http();
        case CURVE -> curve();
        case TLS -> tls();
      }
    } catch (Exception | LinkageError ignored) {
      // The command meets it again, and explains it.
    } finally {
      finished.release();
    }
  }

  /** Uses no lambda: a process's first takes Java 9 ms, which the other cores would spend idle. */
  private static int start(Semaphore finished, Part... parts) {
    for (Part part : parts) {
      new Thread(new Warmup(part, finished), "rollcall-warmup").start();
    }
    return parts.length;
  }

  /** A guess, made before the settings can be parsed. A wrong one only costs time. */
  private static boolean mayUseTls(Map<String, String> environment) {
    try {
      String relays = environment.getOrDefault("ROLLCALL_URL", "");
      if (relays.isEmpty()) {
        Path home = HomeLocation.of(environment, System.getProperty("os.name"));
        relays = Files.readString(home.resolve("settings.json"), ISO_8859_1);
      }
      return relays.contains("https:");
    } catch (IOException | RuntimeException noSettings) {
      return false;
    }
  }

  private static Object json(boolean withRecords) {
    Object tree = Json.parse("{\"a\":[\"b\",1]}");
    return Json.string(
        withRecords ? new Sample(tree, new Address(Pubkey.parse("0".repeat(64)), "a")) : tree);
  }

  private static Object cryptography() {
    return SigningKey.fromPem(SigningKey.generate().toPem());
  }

  private static Object sqlite() throws SQLException {
    try (Connection connection = JDBC.createConnection("jdbc:sqlite::memory:", new Properties());
        PreparedStatement statement = connection.prepareStatement("SELECT 1")) {
      return statement.execute();
    }
  }

  private static Object http() throws IOException {
    try (Socket unconnected = new Socket(Proxy.NO_PROXY)) {
      unconnected.setTcpNoDelay(true);
    }
    return new OkHttpClient.Builder()
        .connectionSpecs(List.of(ConnectionSpec.CLEARTEXT))
        .build()
        .newCall(new Request.Builder().url("http://localhost/").build());
  }

  /** Every handshake uses this curve, for which newer Javas first compute a large table. */
  private static Object curve() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    return generator.generateKeyPair();
  }

  private static Object tls() throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(new KeyManager[0], new TrustManager[0], null);
    return List.of(
        context.createSSLEngine(),
        KeyPairGenerator.getInstance("X25519").generateKeyPair(),
        CertificateFactory.getInstance("X.509"));
  }
}
