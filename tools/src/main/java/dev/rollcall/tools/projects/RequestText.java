package dev.rollcall.tools.projects;

import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.MailText;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Requests as a person reads them. */
final class RequestText {
  /** Keeps no more of each request than a table needs, since texts and results may be long. */
  static final class Rows {
    private record Row(
        String id,
        String state,
        long ts,
        String from,
        String target,
        @Nullable String holder,
        List<String> after,
        String title) {}

    // By number, so that one that moves on between two listings stands once.
    private final Map<Long, Row> rows = new TreeMap<>();

    void add(WorkRequest it) {
      List<String> after = it.state() == WorkRequest.State.BLOCKED ? it.after() : List.of();
      rows.put(
          it.seq(),
          new Row(
              it.id(), state(it), it.ts(), it.from(), it.target(), it.holder(), after, title(it)));
    }

    List<String> ids() {
      return rows.values().stream().map(Row::id).toList();
    }

    Table table(Context context) {
      boolean startAlike = ids().stream().map(Text::shortId).distinct().count() < rows.size();
      Table table = new Table("ID", "STATE", "POSTED", "FROM", "FOR", "HOLDER", "TITLE");
      for (Row it : rows.values()) {
        table.row(
            startAlike ? it.id() : Text.shortId(it.id()),
            it.state(),
            Units.ago(context.clock().millis() - it.ts()),
            it.from(),
            it.target(),
            it.holder(),
            it.after().isEmpty()
                ? it.title()
                : it.title() + " (after " + Terminal.excerpt(shortIds(it.after()), 40) + ")");
      }
      return table;
    }
  }

  private RequestText() {}

  static String title(WorkRequest request) {
    return Terminal.excerpt(request.title(), 60);
  }

  static String whole(WorkRequest request, Context context) {
    String heading = request.from() + unverified(request.member()) + " asks " + request.target();
    String state =
        state(request) + (request.after().isEmpty() ? "" : ", after " + shortIds(request.after()));
    StringBuilder words =
        new StringBuilder(
            MailText.entry(
                request.ts(),
                List.of(heading, Text.shortId(request.id()), state),
                request.text(),
                context));
    words.append(MailText.attached(request.id(), request.attachments().files()));
    for (WorkRequest.Input input :
        Objects.requireNonNullElse(request.inputs(), List.<WorkRequest.Input>of())) {
      words.append(
          section(
              "Input from "
                  + Text.shortId(input.id())
                  + unverified(input.resultMember())
                  + ": "
                  + input.title(),
              Objects.toString(input.result(), "(no text)")));
      words.append(MailText.attached(input.id(), input.attachments()));
    }
    if (request.result() != null || !request.resultAttachments().files().isEmpty()) {
      words.append(
          section(
              "Result from " + request.holder() + unverified(request.resultMember()),
              Objects.toString(request.result(), "(no text)")));
      words.append(MailText.attached(request.id(), request.resultAttachments().files()));
    } else if (request.reason() != null) {
      words.append(section("Last released because", request.reason()));
    }
    return words.toString();
  }

  private static String state(WorkRequest request) {
    return request.priority() == Priority.NORMAL || request.state().isFinal()
        ? request.state().toString()
        : request.state() + ", " + request.priority();
  }

  static String shortIds(List<String> ids) {
    return ids.stream().map(Text::shortId).collect(Collectors.joining(" "));
  }

  private static String unverified(@Nullable String member) {
    return member == null ? " (unverified)" : "";
  }

  private static String section(String heading, String text) {
    return "\n" + Terminal.oneLine(heading) + "\n" + Terminal.indented(text);
  }
}
