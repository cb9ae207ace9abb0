package dev.rollcall.tools.timing;

import dev.rollcall.protocol.Hex;
import java.nio.file.Path;

/** The everyday commands. */
final class Commands extends CommandScript {
  /** The least that a command could take. */
  static final class Bare {
    public static void main(String[] args) {}
  }

  Commands() {

    time("A JVM that does nothing", Commands::startBareJvm);
    run("whoami", "peer list", "pair list");
    time("`rollcall discover`, the first in a home", Commands::discoverAsNewcomer);
    run("discover", "send peer-1#api hello");
    untimed(site -> site.id = site.client.send("peer-1#api", "hello").id());
    run("send web/agent-7 hello --json", "resend ID", "status", "history");
    run("history --search nowhere", "inbox --as empty");
    untimed(site -> site.queueFor("backlog"));
    run("inbox --as backlog", "project members web", "agents", "events");
    run("join web --name guest --as guest", "leave --as guest", "request cap:solo hello");
    untimed(Site::postRequest);
    run("claim ID", "complete ID done", "requests", "requests --json", "wait");
    run("presence idle", "swarm web status", "swarm tick", "doctor");
  }

  private static void discoverAsNewcomer(Site site) {
    site.user
        .with("ROLLCALL_HOME", site.user.folder().resolve(Hex.random(4)).toString())
        .ok("discover");
  }

  private static void startBareJvm(Site site) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = Bare.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    site.user.startProgram(java, "-cp", classes, Bare.class.getName()).finish().exited(0);
  }
}
