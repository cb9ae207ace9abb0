package dev.rollcall.tools.doctor;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.host.HostProgram;
import dev.rollcall.tools.install.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Each agent host that Rollcall is installed in. */
record HostChecks(Context context) {
  List<Check> run() {
    List<Check> checks = new ArrayList<>();
    for (String host : Installation.hosts()) {
      try {
        Installation.in(host, context).ifPresent(found -> checks.add(examine(host, found)));
      } catch (IOException | RollcallException e) {
        // Rollcall may never have been installed there, so this alone fails nothing.
        checks.add(Check.warn(host, Failures.asProblem(e).getMessage()));
      }
    }
    if (checks.isEmpty()) {
      checks.add(Check.ok("hosts", "None is set up. `rollcall install HOST` does that."));
    }
    return checks.stream().map(check -> check.about("Agent hosts")).toList();
  }

  private Check examine(String host, Installation found) {
    String launcher = found.launcher();
    String mend = " Run `rollcall install " + host + "`.";
    if (launcher.isEmpty()) {
      return Check.fail(host, "Only part of Rollcall is installed: the server is missing." + mend);
    }
    if (HostProgram.onPath(context, launcher).isEmpty() && !Files.isExecutable(Path.of(launcher))) {
      return Check.fail(host, "It starts " + launcher + ", which is gone or cannot be run." + mend);
    }
    if (!launcher.equals(context.launcher().toString())) {
      return Check.warn(host, "It starts the Rollcall at " + launcher + ", not this one." + mend);
    }
    if (!found.outdated().isEmpty()) {
      String files =
          found.outdated().stream().map(Path::toString).collect(Collectors.joining(", "));
      return Check.fail(host, "Our part of " + files + " is incomplete or out of date." + mend);
    }
    return Check.ok(host, "Installed and up to date.");
  }
}
