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

/** Copies a running broker's database into a file. */
@Command(
    name = "backup",
    header = "Save a broker's data to a file, while it runs.",
    description =
        "The backup is checked, and only its owner can read it. It holds mail, projects and swarms, but not the secrets in the broker's home.",
    footer = {
      "  rollcall backup --db relay.db monday.db",
      "  rollcall backup --db postgresql://rollcall@db/rollcall monday.db"
    })
public final class BackupCommand implements Action {
  @Option(
      names = "--db",
      paramLabel = "FILE|URL",
      required = true,
      description = "The broker's --db.")
  private String database;

  @Parameters(paramLabel = "BACKUP", description = "The file to make. It must not exist yet.")
  private Path backup;

  @Override
  public int run(Context context) {
    Path file = context.cwd().resolve(backup);
    DatabaseLocation source = DatabaseLocation.parse(database, context.cwd(), context.env());
    long messages = Backups.backup(source, file).messages();
    context.print(
        Map.of("backup", file.toString(), "messages", messages),
        "Saved %s, with %s waiting.".formatted(file, Units.count(messages, "message")));
    return Exit.OK;
  }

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
  public static final class Restore implements Action {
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

  /** Moves a broker from SQLite to PostgreSQL. */
  @Command(
      name = "migrate",
      header = "Move a stopped broker's data from SQLite to PostgreSQL.",
      description =
          "Mail, logins, projects and swarms are copied in one transaction, and the file stays as it is. The password may come from PGPASSWORD or ~/.pgpass.",
      footer = "  rollcall migrate relay.db postgresql://rollcall@db/rollcall")
  public static final class Migrate implements Action {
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
}
