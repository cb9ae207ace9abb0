package dev.rollcall.tools.person;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Address;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "answer",
    header = "Answer an agent's question, or mail for you.",
    description =
        "A question is answered once, from any of your devices, and its agent is woken. This"
            + " refuses in a seat, with a bot token and in a shell that an agent runs.",
    footer = {"  rollcall answer 3f9a61c2 'Keep the old table.'"})
public final class AnswerCommand implements Action {
  @Parameters(index = "0", paramLabel = "ID", description = "As `rollcall attention` shows it.")
  private String id;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "TEXT",
      description = "One of its options, or anything else (default: stdin).")
  private @Nullable String text;

  @Override
  public int run(Context context) throws IOException {
    String answer = context.textOrInput(text);
    // A reply to mail is from the person, so that what follows it reaches no agent either.
    try (Rollcall client = context.client().session(Address.PERSON).open()) {
      context.print(Map.of("id", Person.of(client).answer(id, answer)), "Answered.");
      return Exit.OK;
    }
  }
}
