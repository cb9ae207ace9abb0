package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.hook.ToolCheck;
import dev.rollcall.tools.mcp.McpCommand;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code rollcall mcp} with a check that objects to every edit, and names its files. */
public final class EditStopper {
  static final ToolCheck CHECK =
      (conversation, call) -> call.edits().isEmpty() ? null : "Held: " + call.edits();

  private EditStopper() {}

  public static void main(String[] args) {
    Context context = Context.ofProcess(CompletableFuture::new);
    List<String> options = List.of(args).subList(1, args.length);
    System.exit(Dispatcher.run(new McpCommand(List.of(CHECK)), context, options, () -> {}));
  }
}
