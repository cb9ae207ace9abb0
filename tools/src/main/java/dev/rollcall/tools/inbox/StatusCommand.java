package dev.rollcall.tools.inbox;

import dev.rollcall.client.Mail;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.MailText;
import dev.rollcall.tools.relay.Outages;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    header = "Show how far a message has come, or all that nobody has read.",
    description =
        "A message goes from pending through bus_accepted and delivered to read. For a broadcast, it shows who has not read it.",
    footer = {"  rollcall status", "  rollcall status 3f9a61c2"})
public final class StatusCommand extends ClientAction implements Shortcut {
  private static final int WORDS_SHOWN = 40;

  private record Found(Object status, String words) {}

  @Parameters(arity = "0..1", paramLabel = "ID", description = "An id, or its first digits.")
  private @Nullable String id;

  @Option(
      names = "--project",
      paramLabel = "PROJECT",
      description =
          "A broadcast's (default: the one that this session has joined, or else any of yours).")
  private @Nullable String project;

  @Override
  public boolean take(List<String> words) {
    id = words.isEmpty() ? null : words.get(0);
    return words.size() <= 1;
  }

  @Override
  protected void run(Rollcall client, Context context) {
    Outages.syncIfPossible(client, context);
    long now = context.clock().millis();
    if (id == null) {
      List<Mail> unread = client.undelivered();
      context.printList(unread, table(unread, now), "Nothing that you sent is unread.");
      return;
    }
    Found found =
        Projects.of(client)
            .status(
                id,
                project,
                mail -> new Found(mail, table(List.of(mail), now) + "\n" + meaning(mail, now)),
                broadcast -> new Found(broadcast, readers(broadcast)));
    context.print(found.status(), found.words());
  }

  private static String readers(Broadcast.Status status) {
    return status.unreadBy().isEmpty()
        ? "Every agent that it is for has read it."
        : Terminal.oneLine("Not yet read by " + String.join(", ", status.unreadBy()) + ".");
  }

  private static Table table(List<Mail> sent, long now) {
    Table table = new Table("ID", "TO", "STATUS", "SENT", "TEXT");
    for (Mail mail : sent) {
      table.row(
          Text.shortId(mail.id()),
          MailText.address(mail.peer(), mail.to()),
          mail.status(),
          Units.ago(now - mail.ts()),
          Terminal.excerpt(Objects.toString(mail.text(), "(" + mail.kind() + ")"), WORDS_SHOWN));
    }
    return table;
  }

  private static String meaning(Mail mail, long now) {
    if (mail.replacedBy() != null && mail.status() != Status.READ) {
      return "It was sent again, as " + Text.shortId(mail.replacedBy()) + ".";
    }
    String expiry = " It expires in " + Units.age(mail.expires() - now) + ".";
    String again = "\nTo try again: rollcall resend " + Text.shortId(mail.id());
    return switch (mail.status()) {
      case PENDING -> "No relay has it yet." + expiry;
      case BUS_ACCEPTED ->
          "A relay took it, and no receipt has come. In case it was lost there, this home sends it again from time to time."
              + expiry;
      case DELIVERED -> "The recipient's machine has it; nobody has read it." + expiry;
      case READ -> "It was read.";
      case EXPIRED -> "It expired with no word that it was read." + again;
      case REJECTED ->
          "The reason given: " + Terminal.oneLine(String.valueOf(mail.reason())) + again;
    };
  }
}
