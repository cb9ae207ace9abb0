package dev.rollcall.tools.doctor;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import java.util.Optional;

/** How the notifier's latest call went. It calls nobody. */
record NotifierCheck(Context context) {
  private static final String NAME = "notify";

  Optional<Check> run() {
    try (Rollcall client = context.client().session(Rollcall.SHARED_SESSION).open()) {
      Person person = Person.of(client);
      return person
          .notifier()
          .map(
              notifier ->
                  person
                      .notifierFailure()
                      .map(
                          why ->
                              Check.fail(NAME, why + " Mend it, and run `rollcall notify --test`."))
                      .orElse(Check.ok(NAME, "You are called through " + notifier + ".")));
    } catch (RollcallException e) {
      return Optional.of(Check.fail(NAME, e.getMessage()));
    }
  }
}
