package dev.rollcall.client;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Loses, repeats and delays requests, as a seed decides. */
final class FaultyNetwork {
  private final Random random;
  private final Consumer<String> count;
  private final List<Supplier<Object>> delayed = new ArrayList<>();
  volatile double faultRate;
  volatile boolean cut;

  FaultyNetwork(long seed, Consumer<String> count) {
    this.random = new Random(seed);
    this.count = count;
  }

  Relay around(Relay relay) {
    Intercept faults = (route, arguments, proceed) -> carry(proceed);
    return faults.around(relay);
  }

  private synchronized Object carry(Supplier<Object> request) {
    if (cut) {
      throw lost();
    }
    if (!delayed.isEmpty() && random.nextInt(4) == 0) {
      arrive(delayed.remove(random.nextInt(delayed.size())));
    }
    if (random.nextDouble() >= faultRate) {
      return request.get();
    }
    count.accept("network faults");
    switch (random.nextInt(4)) {
      case 0 -> arrive(request);
      case 1 -> delayed.add(request);
      case 2 -> {
        delayed.add(request);
        return request.get();
      }
      default -> {}
    }
    throw lost();
  }

  /** The relay gets the request, and nobody gets its reply. */
  private void arrive(Supplier<Object> request) {
    try {
      request.get();
    } catch (RollcallException closedOrRefused) {
      count.accept("late requests lost");
    }
  }

  private static RollcallException lost() {
    return ErrorCode.RELAY_UNREACHABLE.because("The network lost it.");
  }
}
