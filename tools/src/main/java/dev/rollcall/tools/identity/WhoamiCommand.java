package dev.rollcall.tools.identity;

import dev.rollcall.client.Home;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "whoami",
    header = "Show this home's key and name.",
    description = "The key is made on first use. Give it to those who should trust you.",
    footer = {"  rollcall whoami", "  rollcall whoami --name alice"})
public final class WhoamiCommand implements Shortcut {
  private record Who(Pubkey pubkey, Pubkey identity, String name, String sessionId, String home) {}

  @Option(names = "--name", paramLabel = "NAME", description = "Change the name that others see.")
  private @Nullable String name;

  @Override
  public int run(Context context) {
    Home home = context.home();
    Address address = new Address(home.pubkey(), context.sessionOrShared());
    if (name != null) {
      home.rename(name);
    }
    Who who =
        new Who(
            address.pubkey(),
            home.identity(),
            home.name(),
            address.sessionId(),
            home.folder().toString());
    Table table = new Table().row("Name", who.name()).row("Key", who.identity());
    if (!who.identity().equals(who.pubkey())) {
      table.row("Device", who.pubkey());
    }
    table.row("Session", who.sessionId()).row("Home", who.home());
    context.print(who, table.toString());
    return Exit.OK;
  }
}
