package dev.rollcall.tools.inbox;

import dev.rollcall.client.Message;
import dev.rollcall.client.Pairing;
import dev.rollcall.client.RelayListener;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.OutputException;
import dev.rollcall.tools.relay.MailText;
import dev.rollcall.tools.relay.PairCommand;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "listen",
    header = "Stay present, and print mail as it comes.",
    description =
        "It rides out sleep and a relay's restart. Ctrl-C unregisters the session and says"
            + " goodbye to those it talked with.",
    footer = {
      "  rollcall listen --as api --summary 'Fixing the checkout'",
      "  rollcall listen --json | jq -r .text"
    })
public final class ListenCommand implements Action {
  private static final long PAIRING_LOOK_SECONDS = 2;

  @Option(
      names = "--summary",
      paramLabel = "TEXT",
      description = "What you are working on. Everyone on the relay can read it.")
  private String summary = "";

  @Override
  public int run(Context context) throws InterruptedException {
    CompletableFuture<Void> ended = context.stop().watch().copy();
    RollcallBuilder builder =
        context
            .client()
            .session(context.sessionOrShared())
            .summary(summary)
            .listener(new Commentary(context));
    try (Rollcall client = builder.start()) {
      Projects.of(client).agent().follow(why -> context.note(why.getMessage()));
      client.onMessage(message -> print(message, client, ended, context));
      context.note(
          "Listening as " + client.home().name() + "#" + client.address().sessionId() + ".");
      Set<Pairing.Request> told = Set.of();
      while (!hasEnded(ended)) {
        told = tellOfPairing(client, told, context);
      }
    }
    return Exit.OK;
  }

  private void print(
      Message message, Rollcall client, CompletableFuture<Void> ended, Context context) {
    try {
      MailText.print(message, client, context);
    } catch (OutputException nobodyReads) {
      ended.completeExceptionally(nobodyReads);
      throw nobodyReads;
    }
  }

  private static boolean hasEnded(CompletableFuture<Void> ended) throws InterruptedException {
    try {
      ended.get(PAIRING_LOOK_SECONDS, TimeUnit.SECONDS);
      return true;
    } catch (TimeoutException notYet) {
      return false;
    } catch (ExecutionException e) {
      throw (OutputException) Objects.requireNonNull(e.getCause());
    }
  }

  private static Set<Pairing.Request> tellOfPairing(
      Rollcall client, Set<Pairing.Request> told, Context context) {
    Set<Pairing.Request> open = new LinkedHashSet<>(client.pairing().requests());
    open.stream().filter(r -> !told.contains(r)).forEach(r -> context.hint(PairCommand.hint(r)));
    return open;
  }

  private record Commentary(Context context) implements RelayListener {
    @Override
    public void trouble(RollcallException problem) {
      context.note(problem.getMessage() + " Still trying.");
    }

    @Override
    public void recovered() {
      context.note("Working again.");
    }
  }
}
