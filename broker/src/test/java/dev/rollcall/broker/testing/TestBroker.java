package dev.rollcall.broker.testing;

import dev.rollcall.broker.Broker;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A broker on a free port with a clock of its own, closed with its connections after each test. */
public final class TestBroker implements AfterEachCallback {
  public final TestClock clock = new TestClock();
  public final Broker.Builder settings = Broker.builder().port(0).clock(clock);

  private final List<Wire> wires = new ArrayList<>();
  private Broker broker;
  private int otherPort;

  /** Connects to a broker in another process from now on. Its clock must agree with this one. */
  public void useProcessAt(int port) {
    otherPort = port;
  }

  /** Starts it with the current {@link #settings}, unless it runs. */
  public Broker running() {
    if (broker == null) {
      broker = settings.start();
    }
    return broker;
  }

  public void stop() {
    if (broker != null) {
      broker.close();
      broker = null;
    }
  }

  public Wire connect() {
    Wire wire = new Wire(otherPort != 0 ? otherPort : running().port());
    wires.add(wire);
    return wire;
  }

  public Wire connectAs(SigningKey key) {
    return connect().logIn(key, clock.millis());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    wires.forEach(Wire::close);
    stop();
  }
}
