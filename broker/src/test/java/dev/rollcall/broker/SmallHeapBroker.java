package dev.rollcall.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.GarbageCollectionNotificationInfo;
import dev.rollcall.broker.testing.TestClock;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.LongAccumulator;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** A broker in a process of its own, with a heap of 256 MB. It dies if that runs out. */
final class SmallHeapBroker implements AutoCloseable {
  final int port;
  private final Process process;
  private final BufferedReader output;

  SmallHeapBroker(String database, Map<String, String> environment) throws IOException {
    ProcessBuilder java =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx256m",
            "-Xmn32m",
            "-XX:+UseSerialGC",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:ActiveProcessorCount=8",
            "-cp",
            System.getProperty("java.class.path"),
            SmallHeapBroker.class.getName(),
            database);
    java.environment().putAll(environment);
    process = java.redirectErrorStream(true).start();
    output = process.inputReader(UTF_8);
    String line;
    do {
      line = output.readLine();
    } while (!line.matches("\\d+"));
    port = Integer.parseInt(line);
  }

  /** Stops it, and returns all that it has logged. The last line is its peak, unless it died. */
  String stop() throws IOException {
    process.getOutputStream().close();
    return String.join("\n", output.lines().toList());
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  public static void main(String[] arguments) throws IOException {
    LongAccumulator peak = new LongAccumulator(Math::max, 0);
    for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      ((NotificationEmitter) collector)
          .addNotificationListener(
              (event, unused) -> peak.accumulate(liveBytes((CompositeData) event.getUserData())),
              null,
              null);
    }
    DatabaseLocation database = DatabaseLocation.parse(arguments[0], Path.of(""), System.getenv());
    try (Broker broker =
        Broker.builder().port(0).clock(new TestClock()).database(database).start()) {
      System.out.println(broker.port());
      System.in.readAllBytes();
    }
    System.out.println("At most " + (peak.get() >> 20) + " MiB outlived a full collection.");
  }

  private static long liveBytes(CompositeData event) {
    var collection = GarbageCollectionNotificationInfo.from(event);
    if (!collection.getGcAction().contains("major")) {
      return 0;
    }
    return collection.getGcInfo().getMemoryUsageAfterGc().entrySet().stream()
        .filter(pool -> pool.getKey().matches("(Eden|Survivor|Tenured).*"))
        .map(Map.Entry::getValue)
        .mapToLong(MemoryUsage::getUsed)
        .sum();
  }
}
