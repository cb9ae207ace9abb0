package dev.rollcall.tools.startup;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import okhttp3.ConnectionSpec;
import okhttp3.OkHttpClient;
import org.sqlite.JDBC;

/**
 * Initialises the client's libraries on other cores while Picocli parses. Each library has one
 * thread, and the command waits for them all: two threads that initialise the same classes could
 * deadlock.
 */
public final class Warmup {
  private record Sample(Object tree, Address address) {}

  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private final Semaphore finished = new Semaphore(0);

  private Warmup() {}

  /** Returns what waits for the end. Only a process's first command has anything to wait for. */
  public static Runnable begin(boolean bindsRecords) {
    List<Callable<Object>> firstUses =
        BEGUN.getAndSet(true)
            ? List.of()
            : List.of(() -> json(bindsRecords), Warmup::cryptography, Warmup::sqlite, Warmup::http);
    Warmup warmup = new Warmup();
    firstUses.forEach(warmup::inBackground);
    return () -> warmup.finished.acquireUninterruptibly(firstUses.size());
  }

  private void inBackground(Callable<Object> firstUse) {
    // The task keeps any failure to itself; the command meets it again, and explains it.
    FutureTask<Object> task =
        new FutureTask<>(firstUse) {
          @Override
          protected void done() {
            finished.release();
          }
        };
    new Thread(task, "rollcall-warmup").start();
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

  private static Object http() {
    return new OkHttpClient.Builder().connectionSpecs(List.of(ConnectionSpec.CLEARTEXT)).build();
  }
}
