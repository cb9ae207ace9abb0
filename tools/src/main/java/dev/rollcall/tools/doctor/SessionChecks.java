package dev.rollcall.tools.doctor;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.tools.cli.Context;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What only some homes have: a bot's token, a joined session, a notifier. */
record SessionChecks(Context context) {
  List<Check> run() {
    RollcallBuilder shared = context.client().session(Rollcall.SHARED_SESSION);
    return Stream.of(
            context.home().isBot()
                ? attempt("bot", shared, SessionChecks::bot)
                : Optional.<Check>empty(),
            attempt("session", context.client(), SessionChecks::session),
            attempt("notify", shared, SessionChecks::notifier))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<Check> attempt(
      String name, RollcallBuilder session, Function<Rollcall, Optional<Check>> probe) {
    try (Rollcall client = session.open()) {
      return probe.apply(client);
    } catch (RollcallException e) {
      return Optional.of(Check.fail(name, e.getMessage()));
    }
  }

  /** Whether it is still a member. Its key logs in all the same once it is not. */
  private static Optional<Check> bot(Rollcall client) {
    String places =
        Projects.of(client).list().stream()
            .map(project -> project.member() + " in " + project.name())
            .collect(Collectors.joining(", "));
    return Optional.of(
        places.isEmpty()
            ? Check.fail(
                "bot",
                "It was revoked, or its project is gone. An admin makes a new token with `rollcall bot create`.")
            : Check.ok("bot", "It is " + places + "."));
  }

  /** Whether its handle still holds. Asking is not being seen. */
  private static Optional<Check> session(Rollcall client) {
    Agent agent = Projects.of(client).agent();
    return agent.joined().map(joined -> handle(agent, joined));
  }

  private static Check handle(Agent agent, Joined joined) {
    try {
      agent.check();
      return Check.ok("session", "It is " + joined + ".");
    } catch (RollcallException e) {
      // Its own mail needs no handle, so this alone fails nothing.
      return Check.warn("session", "It joined as " + joined + ". " + e.getMessage());
    }
  }

  /** How its latest call went. It calls nobody. */
  private static Optional<Check> notifier(Rollcall client) {
    Person person = Person.of(client);
    Optional<Check> failed =
        person
            .notifierFailure()
            .map(why -> Check.fail("notify", why + " Mend it, and run `rollcall notify --test`."));
    return person
        .notifier()
        .map(
            notifier ->
                failed.orElse(Check.ok("notify", "You are called through " + notifier + ".")));
  }
}
