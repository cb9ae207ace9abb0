package dev.rollcall.tools.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "attention",
    header = "List what needs you, from all your devices.",
    description =
        "Agents' questions, open permission prompts, spent wake budgets, silent holders of your"
            + " requests, swarms' findings, requests to pair, and mail for you as a person. Each"
            + " goes by itself once its cause has.",
    footer = {"  rollcall attention", "  rollcall attention --dismiss 3f9a61c2"})
public final class AttentionCommand implements Action {
  @Option(names = "--dismiss", paramLabel = "ID", description = "First mark this mail read.")
  private @Nullable String dismiss;

  @Override
  public int run(Context context) {
    try (Rollcall client = context.client().open()) {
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
      return Exit.OK;
    }
  }

  /** The text is behind a bar, so that none of it passes for another item. */
  private static String inWords(Attention item, long now) {
    String text =
        Terminal.safe(item.text())
            .lines()
            .map(line -> "\n  | " + line)
            .collect(Collectors.joining());
    String options = item.options().stream().map(Json::string).collect(Collectors.joining(", "));
    return "%s  %s from %s, %s%s%s"
        .formatted(
            Text.shortId(item.id()),
            item.kind(),
            Terminal.oneLine(item.from()),
            Units.ago(Math.max(0, now - item.ts())),
            text,
            options.isEmpty() ? "" : "\n  Options: " + options);
  }
}
