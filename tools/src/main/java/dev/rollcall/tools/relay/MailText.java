package dev.rollcall.tools.relay;

import dev.rollcall.client.Message;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Mail as people see it: a line of ours, then the sender's words, indented. */
public final class MailText {

  private MailText() {}

  /** Returns once the message is flushed, which is what makes it read. */
  public static void print(Message message, Rollcall client, Context context) {
    context.print(message, context.json() ? "" : describe(message, client, context));
  }

  public static String address(@Nullable String peer, Address address) {
    return Recipient.at(address, peer != null ? peer : address.pubkey().abbreviated()).toString();
  }

  /** A line with the time and the given parts, and under it the text. */
  public static String entry(long ts, List<String> parts, String text, Context context) {
    String heading = time(ts, context.clock().instant()) + "  " + String.join("  ", parts);
    return Terminal.oneLine(heading) + "\n" + Terminal.indented(text);
  }

  /** A line to follow a text, or nothing if it has no files. */
  public static String attached(String id, List<Attachment> files) {
    return files.isEmpty()
        ? ""
        : files.stream()
            .map(
                file ->
                    Json.string(Terminal.excerpt(file.name(), 80))
                        + " ("
                        + Units.size(file.size())
                        + ")")
            .collect(
                Collectors.joining(
                    ", ", "\nAttached, for `rollcall fetch " + Text.shortId(id) + "`: ", ""));
  }

  private static String describe(Message message, Rollcall client, Context context) {
    String sender = address(message.peer(), message.from());
    List<String> parts = new ArrayList<>();
    switch (message.kind()) {
      case TEXT -> parts.addAll(List.of(sender, Text.shortId(message.id())));
      case GOODBYE -> parts.add(sender + " has left");
      case BROADCAST -> parts.addAll(List.of(sender, Text.shortId(message.id()), "broadcast"));
      case NOTICE -> parts.add("Notice from Rollcall");
    }
    if (message.kind() == Message.Kind.TEXT && message.inReplyTo() != null) {
      parts.add("answers " + Text.shortId(message.inReplyTo()));
    }
    if (message.urgent()) {
      parts.add("URGENT");
    }
    if (message.question()) {
      parts.add("waits for a reply");
    }
    if (!message.to().sessionId().equals(context.sessionOrShared())) {
      parts.add("for " + client.mailboxes().nameOf(message.to()));
    }
    return entry(message.ts(), parts, message.textFor(Audience.PERSON), context)
        + attached(message.id(), message.attachments());
  }

  public static String time(long ts, Instant now) {
    ZoneId zone = ZoneId.systemDefault();
    ZonedDateTime then = Instant.ofEpochMilli(ts).atZone(zone).truncatedTo(ChronoUnit.MINUTES);
    boolean today = then.toLocalDate().equals(now.atZone(zone).toLocalDate());
    return (today ? "" : then.toLocalDate() + " ") + then.toLocalTime();
  }
}
