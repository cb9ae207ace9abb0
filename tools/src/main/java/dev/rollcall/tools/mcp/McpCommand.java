package dev.rollcall.tools.mcp;

import dev.rollcall.protocol.Address;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.hook.ToolCheck;
import dev.rollcall.tools.hosts.Hosts;
import dev.rollcall.tools.system.ProcessId;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rollcall mcp}: serves until its input ends, it is told to stop, or its host is gone. */
@Command(
    name = "mcp",
    header = "Serve Rollcall's tools to an agent, over MCP on stdio.",
    description =
        "An agent host starts this: see `rollcall install`. ROLLCALL_WAKE_BUDGET is how often mail"
            + " may wake the agent between two prompts of yours (default: 20).",
    footer = "  rollcall mcp --as reviewer")
public final class McpCommand implements Action {
  private static final int DEFAULT_WAKE_BUDGET = 20;

  @Option(
      names = "--host",
      paramLabel = "HOST",
      description =
          "One that `install` knows, or other (default: as the client introduces itself).")
  @Nullable String host;

  @Option(names = "--admin", description = "Also offer the revoke_bot tool.")
  boolean admin;

  @Option(names = "--link", hidden = true)
  @Nullable String link;

  private final List<ToolCheck> checks;

  public McpCommand() {
    this(ToolCheck.ALL);
  }

  /** A server that has these look at every tool call of its agents. */
  public McpCommand(List<ToolCheck> checks) {
    this.checks = checks;
  }

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if (host != null && Hosts.named(host) == null && !host.equalsIgnoreCase("other")) {
      throw new UsageException("There is no host '" + host + "'. For any other, leave --host out.");
    }
    String session = context.session();
    if (session != null && Address.isForPerson(session)) {
      throw new UsageException(
          "The session "
              + session
              + " holds your own mail, which no agent reads. Give --as or ROLLCALL_SESSION another id.");
    }
    CountDownLatch over = context.stop().latch();
    long parent = ProcessId.parentPid();
    try (Server server =
        new Server(context, new Server.Options(host, link, wakeBudget(context), admin, checks))) {
      server.serve(over::countDown);
      // A killed host sends no end of input, if one of its children holds the pipe.
      while (!over.await(1, TimeUnit.SECONDS) && ProcessId.parentPid() == parent) {
        server.tidy();
      }
    }
    return Exit.OK;
  }

  private static int wakeBudget(Context context) {
    String setting = context.variable("ROLLCALL_WAKE_BUDGET");
    if (setting != null && !setting.strip().matches("\\d{1,9}")) {
      throw new UsageException(
          "ROLLCALL_WAKE_BUDGET must be a whole number, not '" + setting + "'.");
    }
    return setting == null ? DEFAULT_WAKE_BUDGET : Integer.parseInt(setting.strip());
  }
}
