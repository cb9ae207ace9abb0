package dev.rollcall.tools.person;

import dev.rollcall.client.Notifier;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "notify",
    header = "Set how you are called when something needs you.",
    description =
        "You are called once for each item of `rollcall attention`, and again after an hour. The"
            + " setting belongs to this home alone. With no argument, this shows it.",
    footer = {
      "  rollcall notify --url - < topic-url.txt",
      "  rollcall notify -- notify-send 'Rollcall needs you'",
      "  rollcall notify --test"
    })
public final class NotifyCommand implements Action {
  @Parameters(paramLabel = "COMMAND", description = "After --. It gets the item as JSON on stdin.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "An ntfy topic or a Slack webhook. It is a secret: - reads it from stdin.")
  private @Nullable String url;

  @Option(
      names = "--with-text",
      description = "Also send an item's text, not only who and which kind.")
  private boolean withText;

  @Option(names = "--test", description = "Call now, and say how it went.")
  private boolean test;

  @Option(names = "--off", description = "Call no more.")
  private boolean off;

  @Override
  public int run(Context context) throws IOException {
    if (Stream.of(!command.isEmpty(), url != null, off).filter(given -> given).count() > 1) {
      throw new UsageException("Give one of a command, --url and --off.");
    } else if (off && (test || withText)) {
      throw new UsageException("--off takes neither --test nor --with-text.");
    }
    try (Rollcall client = context.client().open()) {
      Person person = Person.of(client);
      Notifier given = given(context, person);
      if (given != null || off) {
        person.setNotifier(given);
      }
      if (test) {
        person.testNotifier();
      }
      show(person.notifier().orElse(null), context);
      return Exit.OK;
    }
  }

  private @Nullable Notifier given(Context context, Person person) throws IOException {
    if (url != null) {
      return new Notifier.Url(context.textOrInput(url), withText);
    }
    if (!command.isEmpty()) {
      List<String> words = new ArrayList<>(command);
      // It will be run from other folders.
      if (words.get(0).contains("/") && Files.exists(context.cwd().resolve(words.get(0)))) {
        words.set(0, context.cwd().resolve(words.get(0)).normalize().toString());
      }
      return new Notifier.Command(words, withText);
    }
    if (!withText) {
      return null;
    }
    Notifier set =
        person
            .notifier()
            .orElseThrow(() -> new UsageException("--with-text needs a command or --url."));
    return set instanceof Notifier.Url old
        ? new Notifier.Url(old.url(), true)
        : new Notifier.Command(((Notifier.Command) set).words(), true);
  }

  private void show(@Nullable Notifier notifier, Context context) {
    boolean text = notifier != null && notifier.withText();
    context.print(
        Json.object()
            .put("notifier", notifier == null ? null : notifier.toString())
            .put("with_text", text),
        notifier == null
            ? "You are not called. `rollcall attention` lists what needs you."
            : "You %s called through %s, %s."
                .formatted(
                    test ? "were" : "are",
                    notifier,
                    text ? "with each item's text" : "with only who and which kind"));
  }
}
