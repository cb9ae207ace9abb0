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
}
