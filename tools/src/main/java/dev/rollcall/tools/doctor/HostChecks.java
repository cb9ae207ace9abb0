package dev.rollcall.tools.doctor;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.hosts.Host;
import dev.rollcall.tools.hosts.Hosts;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.Launcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Each agent host that Rollcall is installed in. */
record HostChecks(Context context) {
  List<Check> run() {
    List<Check> checks = new ArrayList<>();
    for (Host host : Hosts.ALL) {
      try {
        if (!host.uninstall(context).isEmpty()) {
          checks.add(examine(host));
        }
      } catch (IOException | RollcallException e) {
        // Rollcall may never have been installed there, so this alone fails nothing.
        checks.add(Check.warn(host.name(), Failures.asProblem(e).getMessage()));
      }
    }
    if (checks.isEmpty()) {
      checks.add(Check.ok("hosts", "None is set up. `rollcall install` does that."));
    }
    return checks.stream().map(check -> check.about("Agent hosts")).toList();
  }

  private Check examine(Host installed) throws IOException {
    String host = installed.name();
    String launcher = installed.installedLauncher(context);
    String mend = " Run `rollcall install " + host + "`.";
    if (launcher.isEmpty()) {
      return Check.fail(host, "Only part of Rollcall is installed: the server is missing." + mend);
    }
    if (new Launcher(context).find(launcher).isEmpty()) {
      return Check.fail(host, "It starts " + launcher + ", which is gone or cannot be run." + mend);
    }
    if (!new Launcher(context).isThisOne(launcher)) {
      return Check.warn(host, "It starts the Rollcall at " + launcher + ", not this one." + mend);
    }
    List<FileChange> outdated = installed.install(context);
    if (!outdated.isEmpty()) {
      String files =
          outdated.stream()
              .map(change -> change.file().toString())
              .collect(Collectors.joining(", "));
      return Check.fail(host, "Our part of " + files + " is incomplete or out of date." + mend);
    }
    List<String> obstacles = installed.obstacles(context);
    if (!obstacles.isEmpty()) {
      return Check.warn(host, String.join(" ", obstacles));
    }
    return Check.ok(host, "Installed and up to date.");
  }
}
