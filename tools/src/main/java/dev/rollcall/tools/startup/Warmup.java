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
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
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
public final class Warmup {
  private record Sample(Object tree, Address address) {}

  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private Warmup() {}

  /** Returns what waits for the end. Only a process's first command has anything to wait for. */
  public static Runnable begin(boolean bindsRecords, Map<String, String> environment) {
    if (BEGUN.getAndSet(true)) {
      return () -> {};
    }
    List<Callable<Object>> libraries =
        List.of(() -> json(bindsRecords), Warmup::cryptography, Warmup::sqlite, Warmup::http);
    Semaphore finished = new Semaphore(0);
    libraries.forEach(firstUse -> inBackground(firstUse, finished::release));
    if (mayUseTls(environment)) {
      inBackground(Warmup::curve, () -> {});
      inBackground(Warmup::tls, () -> {});
    }
    return () -> finished.acquireUninterruptibly(libraries.size());
  }

  private static void inBackground(Callable<Object> firstUse, Runnable then) {
    // The task keeps any failure to itself; the command meets it again, and explains it.
    FutureTask<Object> task =
        new FutureTask<>(firstUse) {
          @Override
          protected void done() {
            then.run();
          }
        };
    new Thread(task, "rollcall-warmup").start();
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
