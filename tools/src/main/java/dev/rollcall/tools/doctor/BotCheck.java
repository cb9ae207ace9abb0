package dev.rollcall.tools.doctor;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.Context;
import java.util.Optional;
import java.util.stream.Collectors;

/** Whether a bot is still a member. Its key logs in all the same once it is not. */
record BotCheck(Context context) {
  static final String TOKEN = "ROLLCALL_BOT_TOKEN";

  Optional<Check> run() {
    return context.home().isBot()
        ? Optional.of(Check.attempt("bot", this::examine))
        : Optional.empty();
  }

  private Check examine() {
    try (Rollcall client = context.client().session(Rollcall.SHARED_SESSION).open()) {
      String places =
          Projects.of(client).list().stream()
              .map(project -> project.member() + " in " + project.name())
              .collect(Collectors.joining(", "));
      return places.isEmpty()
          ? Check.fail(
              "bot",
              "It was revoked, or its project is gone. An admin makes a new token with `rollcall bot create`.")
          : Check.ok("bot", "It is " + places + ".");
    }
  }
}
