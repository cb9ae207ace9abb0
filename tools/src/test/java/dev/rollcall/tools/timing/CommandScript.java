package dev.rollcall.tools.timing;

/** Whole processes, launcher included. In a line, ID is what an earlier step made. */
abstract class CommandScript extends Script {
  CommandScript() {
    super(0, 3);
  }

  final void run(String... lines) {
    for (String line : lines) {
      time("`rollcall " + line + "`", site -> site.user.ok(line.replace("ID", site.id).split(" ")));
    }
  }
}
