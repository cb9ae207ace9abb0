package dev.rollcall.tools.broker;

import dev.rollcall.broker.Backups;
import dev.rollcall.broker.DatabaseLocation;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Units;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Moves a broker from SQLite to PostgreSQL. */
@Command(
    name = "migrate",
    header = "Move a stopped broker's data from SQLite to PostgreSQL.",
    description =
        "Mail, logins, projects and swarms are copied in one transaction, and the file stays as it is. The password may come from PGPASSWORD or ~/.pgpass.",
    footer = "  rollcall migrate relay.db postgresql://rollcall@db/rollcall")
public final class MigrateCommand implements Action {
  @Parameters(index = "0", paramLabel = "FILE", description = "The broker's SQLite file.")
  private Path file;

  @Parameters(index = "1", paramLabel = "URL", description = "A database that holds no data yet.")
  private String database;

  @Override
  public int run(Context context) {
    DatabaseLocation target = DatabaseLocation.parse(database, context.cwd(), context.env());
    long messages = Backups.migrate(context.cwd().resolve(file), target).messages();
    context.print(
        Map.of("db", target.toString(), "messages", messages),
        "Copied everything to %s, with %s waiting."
            .formatted(target, Units.count(messages, "message")));
    context.note(
        "Start the first broker from the home that this one had: the others take its access token, and so invites stay valid.");
    return Exit.OK;
  }
}
