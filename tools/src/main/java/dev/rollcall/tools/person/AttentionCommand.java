package dev.rollcall.tools.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "attention",
    header = "List what needs you, from all your devices.",
    description =
        "Agents' questions, open permission prompts, spent wake budgets, silent holders of your"
            + " requests, swarms' findings, requests to pair, and mail for you as a person. Each"
            + " goes by itself once its cause has.",
    footer = {"  rollcall attention", "  rollcall attention --dismiss 3f9a61c2"})
public final class AttentionCommand extends ClientAction {
  @Option(names = "--dismiss", paramLabel = "ID", description = "First mark this mail read.")
  private @Nullable String dismiss;

  @Override
  protected void run(Rollcall client, Context context) {
    Person person = Person.of(client);
    if (dismiss != null) {
      person.dismiss(dismiss);
    }
    List<Attention> items = person.attention();
    long now = context.clock().millis();
    context.printList(
        items,
        items.stream().map(item -> inWords(item, now)).collect(Collectors.joining("\n\n")),
        "Nothing needs you.");
    if (items.stream().anyMatch(item -> item.kind() == Attention.Kind.QUESTION)) {
      context.hint("Answer with `rollcall answer ID TEXT`.");
    }
  }

  /** The text is behind a bar, so that none of it passes for another item. */
  private static String inWords(Attention item, long now) {
    String text =
        Text.visible(item.text())
            .lines()
            .map(line -> "\n  | " + line)
            .collect(Collectors.joining());
    String options = item.options().stream().map(Json::string).collect(Collectors.joining(", "));
    return "%s  %s from %s, %s%s%s"
        .formatted(
            Text.shortId(item.id()),
            item.kind(),
            Terminal.oneLine(item.from()),
            Units.ago(now - item.ts()),
            text,
            options.isEmpty() ? "" : "\n  Options: " + options);
  }

  @Command(
      name = "answer",
      header = "Answer an agent's question, or mail for you.",
      description =
          "A question is answered once, from any of your devices, and its agent is woken. This"
              + " refuses in a seat, with a bot token and in a shell that an agent runs.",
      footer = {"  rollcall answer 3f9a61c2 'Keep the old table.'"})
  public static final class Answer implements Action {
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
        Person.Answering given = Person.of(client).answer(id, answer);
        context.print(
            given,
            given.pending()
                ? "Sent. The asker's machine has not taken it yet; if another answer gets there first, `rollcall inbox` says so."
                : "Answered.");
        return Exit.OK;
      }
    }
  }
}
