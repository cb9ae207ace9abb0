package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Machines on one bridge, each a network namespace with its own host name, loopback and home
 * folder. It needs the namespace of the {@code hosts} profile, from which no route leads out.
 */
public final class Network implements AutoCloseable {
  /** Where the machines reach a server of this JVM. */
  public static final String TEST_ADDRESS = "10.77.0.1";

  private final Sandbox sandbox;
  private final Map<String, String> addresses = new HashMap<>();

  public Network(Sandbox sandbox) throws IOException {
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .as("Run with -Phosts, where only loopback exists")
        .containsExactly("lo");
    this.sandbox = sandbox;
    // Without an address of its own, a bridge changes it as machines are added.
    configure(
        """
        ip link add name lan address 02:00:00:00:00:01 type bridge
        ip address add %s/24 dev lan
        ip link set dev lan up"""
            .formatted(TEST_ADDRESS));
  }

  /** Adds a machine with this build's package, and returns the user at its terminal. */
  public User machine(String name) throws IOException {
    return machine(name, Checkout.shared().currentPackage());
  }

  /** Adds a machine with this unpacked package. The name has at most 12 characters. */
  public User machine(String name, Path unpacked) throws IOException {
    String address = "10.77.0." + (addresses.size() + 2);
    addresses.put(name, address);
    User user = sandbox.user(name);
    // The namespaces last as long as this process, which the sandbox ends.
    long holder =
        user.startProgram("unshare", "--net", "--uts", "sh", "-c", "echo made; exec cat")
            .awaitOut("made")
            .process()
            .pid();
    configure(
        """
        ip link add name to-%1$s type veth peer name eth0 netns %2$d
        ip link set dev to-%1$s master lan up"""
            .formatted(name, holder));
    User there =
        user.through(List.of("nsenter", "--target", Long.toString(holder), "--net", "--uts"))
            .with("ROLLCALL_URL", null)
            .with("PATH", launcher(user).getParent() + ":" + System.getenv("PATH"));
    there
        .shell(
            """
            set -e
            hostname %s
            ip link set dev lo up
            ip address add %s/24 dev eth0
            ip link set dev eth0 up"""
                .formatted(name, address))
        .exited(0);
    install(there, unpacked);
    return there;
  }

  /** Links a package's launcher into the machine's {@code PATH}, as an upgrade does too. */
  public void install(User machine, Path unpacked) throws IOException {
    Path link = launcher(machine);
    Files.createDirectories(link.getParent());
    Files.deleteIfExists(link);
    Files.createSymbolicLink(link, unpacked.resolve("bin/rollcall"));
  }

  public String address(User machine) {
    return addresses.get(machine.name());
  }

  /** Pulls the machine's cable, or puts it back. */
  public void setConnected(User machine, boolean connected) {
    configure("ip link set dev to-" + machine.name() + (connected ? " up" : " down"));
  }

  @Override
  public void close() {
    addresses.keySet().forEach(name -> configure("ip link delete dev to-" + name));
    configure("ip link delete dev lan");
  }

  private static Path launcher(User machine) {
    return machine.folder().resolve(".local/bin/rollcall");
  }

  private void configure(String commands) {
    sandbox.user("network").shell("set -e\n" + commands).exited(0);
  }
}
