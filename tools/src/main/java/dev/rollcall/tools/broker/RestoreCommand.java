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
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Puts a backup in a stopped broker's place. */
@Command(
    name = "restore",
    header = "Bring a backup back, while the broker is stopped.",
    description =
        "A SQLite file that is in the way is renamed, never deleted. A PostgreSQL database must hold no data yet.",
    footer = {
      "  rollcall restore --db relay.db monday.db",
      "  rollcall restore --db postgresql://rollcall@db/rollcall monday.db"
    })
public final class RestoreCommand implements Action {
  @Option(
      names = "--db",
      paramLabel = "FILE|URL",
      required = true,
      description = "The broker's --db.")
  private String database;

  @Parameters(paramLabel = "BACKUP", description = "A file that `rollcall backup` made.")
  private Path backup;

  @Override
  public int run(Context context) {
    DatabaseLocation target = DatabaseLocation.parse(database, context.cwd(), context.env());
    Backups.Result result = Backups.restore(context.cwd().resolve(backup), target);
    context.print(
        Map.of("db", target.toString(), "messages", result.messages()),
        "Restored %s, with %s waiting."
            .formatted(target, Units.count(result.messages(), "message")));
    if (result.setAside() != null) {
      context.note("The database that was there is now " + result.setAside() + ".");
    }
    return Exit.OK;
  }
}
