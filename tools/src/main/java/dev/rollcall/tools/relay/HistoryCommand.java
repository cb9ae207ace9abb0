package dev.rollcall.tools.relay;

import dev.rollcall.client.Mail;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "history",
    header = "Show and search past mail, in both directions.",
    description = "It covers every session of this home, and marks nothing as read.",
    footer = {"  rollcall history bob", "  rollcall history --search 'migration merged'"})
public final class HistoryCommand implements Shortcut {
  @Parameters(arity = "0..1", paramLabel = "PEER", description = "Only mail with this peer.")
  private @Nullable String peer;

  @Option(
      names = "--search",
      paramLabel = "WORDS",
      description = "Only mail with all these words, in any letter case.")
  private String words = "";

  @Option(names = "--limit", paramLabel = "N", description = "The latest N (default: 100).")
  private int limit = 100;

  @Override
  public boolean take(List<String> given) {
    peer = given.isEmpty() ? null : given.get(0);
    return given.size() <= 1;
  }

  @Override
  public int run(Context context) {
    if (limit < 1 || limit == Integer.MAX_VALUE) {
      throw new UsageException("--limit must be from 1 to " + (Integer.MAX_VALUE - 1) + ".");
    }
    try (Rollcall client = context.client().open()) {
      Outages.syncIfPossible(client, context);
      List<Mail> found = client.history(peer, words, limit + 1);
      List<Mail> shown = found.subList(Math.max(0, found.size() - limit), found.size());
      context.printList(
          shown,
          shown.stream()
              .map(mail -> describe(mail, client, context))
              .collect(Collectors.joining("\n")),
          "No mail found.");
      if (found.size() > limit) {
        context.note("These are the latest " + limit + ". --limit shows more.");
      }

      return Exit.OK;
    }
  }

  private String describe(Mail mail, Rollcall client, Context context) {
    Address own = mail.outgoing() ? mail.from() : mail.to();
    boolean notice = mail.kind().equals("notice");
    String other =
        notice
            ? "Rollcall"
            : MailText.address(mail.peer(), mail.outgoing() ? mail.to() : mail.from());
    String route = client.mailboxes().nameOf(own) + (mail.outgoing() ? " → " : " ← ") + other;
    List<String> parts = new ArrayList<>(List.of(route, Text.shortId(mail.id())));
    parts.add(mail.kind().equals("text") ? mail.status().toString() : mail.kind());
    return MailText.entry(mail.ts(), parts, mail.textFor(Audience.PERSON), context)
        + MailText.attached(mail.id(), mail.attachments());
  }
}
