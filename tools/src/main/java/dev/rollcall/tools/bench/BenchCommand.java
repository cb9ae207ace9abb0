package dev.rollcall.tools.bench;

import dev.rollcall.client.Home;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.SizeConverter;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "bench",
    header = "Measure your relay: messages a second, and latency.",
    description = {
      "Loads the first relay under throwaway keys, so others on it will feel it. The parts:",
      "  latency   one message at a time through the relay",
      "  relay     batches from many senders through the relay",
      "  crypto    sealing, signing, verifying and opening alone, on every core",
      "  library   what agents get: sealed, on disk at both ends, and receipted"
    },
    footer = {
      "  rollcall bench",
      "  rollcall bench --only relay --size 16KiB --batch 4 --duration 30s"
    })
public final class BenchCommand implements Action {
  enum Part {
    LATENCY,
    RELAY,
    CRYPTO,
    LIBRARY
  }

  // Half a default mailbox, and at most this many bytes, are on their way to one receiver.
  private static final int IN_FLIGHT = 512;
  private static final int IN_FLIGHT_BYTES = 8 << 20;

  @Option(names = "--only", split = ",", paramLabel = "PART", description = "Run only these parts.")
  private List<Part> only = List.of();

  @Option(
      names = "--duration",
      paramLabel = "DURATION",
      description = "How long to measure each part (5s).")
  private Duration duration = Duration.ofSeconds(5);

  @Option(
      names = "--warm-up",
      paramLabel = "DURATION",
      description = "How long to run each part first (5s).")
  private Duration warmUp = Duration.ofSeconds(5);

  @Option(
      names = "--size",
      paramLabel = "SIZE",
      converter = SizeConverter.class,
      description = "Of each text (512).")
  private long size = 512;

  @Option(
      names = "--pairs",
      paramLabel = "N",
      description = "Senders, each with a receiver, in relay (8).")
  private int pairs = 8;

  @Option(
      names = "--batch",
      paramLabel = "N",
      description = "Messages in a request, in relay (32, or as many as fit).")
  private int batch = 32;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads that call send, in library (128).")
  private int threads = 128;

  @Override
  public int run(Context context) throws IOException {
    require("--size", size, Meter.SMALLEST_TEXT, Limits.TEXT_BYTES);
    require("--pairs", pairs, 1, 1000);
    require("--batch", batch, 1, Limits.BATCH_ITEMS);
    require("--threads", threads, 1, 1000);
    require("--duration, in milliseconds,", duration.toMillis(), 1, Limits.DEFAULT_TTL_MS);
    Home home = Home.from(context.env());
    Invite relay = home.relays().get(0);
    if (!Set.copyOf(only).equals(Set.of(Part.CRYPTO))) {
      // Without a relay, it must fail before it spends its time on anything else.
      try (Relay tried =
          new HttpRelay(relay, SigningKey.generate(), context.clock(), context.env())) {
        tried.login();
      }
    }
    CompletableFuture<?> stop = context.stop().watch();

    List<Meter.Result> results = new ArrayList<>();
    for (Part part : only.isEmpty() ? EnumSet.allOf(Part.class) : EnumSet.copyOf(only)) {
      Meter meter = new Meter((int) size);
      try (Load load = load(part, context, home, relay, meter)) {
        results.add(
            meter.run(
                part.name().toLowerCase(Locale.ROOT), load, warmUp, duration, stop, context::note));
      }
    }
    context.print(results, relay.url() + ", " + Units.size(size) + " a message\n" + table(results));
    return Exit.OK;
  }

  private Load load(Part part, Context context, Home home, Invite relay, Meter meter) {
    int inFlight = (int) Math.min(IN_FLIGHT, IN_FLIGHT_BYTES / size);
    int fitting = (int) Math.min(batch, Limits.PAYLOAD_BYTES / size);
    return switch (part) {
      case LATENCY -> new RelayLoad(context, relay, meter, 1, 1, 1);
      case RELAY -> new RelayLoad(context, relay, meter, pairs, fitting, inFlight);
      case CRYPTO -> new CryptoLoad(meter);
      // Beside the real home, to be on its disk: the temporary folder may be memory.
      case LIBRARY ->
          new LibraryLoad(
              context,
              relay,
              home.folder().resolve("bench-" + Hex.random(4)),
              meter,
              threads,
              inFlight);
    };
  }

  private static Table table(List<Meter.Result> results) {
    Table table = new Table("PART", "MESSAGES/S", "MEDIAN", "99%", "99.9%", "MAX");
    for (Meter.Result result : results) {
      table.row(
          result.name(),
          result.perSecond(),
          time(result.p50Us()),
          time(result.p99Us()),
          time(result.p999Us()),
          time(result.maxUs()));
    }
    return table;
  }

  private static String time(long micros) {
    return micros < 1000 ? micros + " µs" : String.format(Locale.ROOT, "%.1f ms", micros / 1000.0);
  }

  private static void require(String option, long value, long least, long most) {
    if (value < least || value > most) {
      throw new UsageException(option + " must be from " + least + " to " + most + ".");
    }
  }
}
