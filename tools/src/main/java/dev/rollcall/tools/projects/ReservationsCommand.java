package dev.rollcall.tools.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "reservations",
    header = "List who has reserved which files.",
    footer = {"  rollcall reservations src/Cart.java", "  rollcall reservations --check"})
public final class ReservationsCommand implements Action {
  private static final int CHECK_SECONDS = 2;

  @Parameters(paramLabel = "PATH", description = "Only those that cover one of these.")
  private List<String> paths = List.of();

  @Option(
      names = "--check",
      description =
          "Fail if another agent's covers a PATH, by default a staged file. With no project or broker, pass.")
  private boolean check;

  @Mixin private ProjectOption project = new ProjectOption();

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    List<Path> named = paths.stream().map(context.cwd()::resolve).toList();
    if (check) {
      check(named, context);
      context.print(List.of(), "");
      return Exit.OK;
    }
    try (Rollcall client = context.client().open()) {
      Reservations reservations = project.board(Projects.of(client)).reservations();
      List<Reservation> found =
          named.isEmpty() ? reservations.list() : reservations.covering(named);
      context.printList(
          found,
          table(found, context),
          named.isEmpty() ? "Nothing is reserved." : "No reservation covers that.");
      return Exit.OK;
    }
  }

  /** The repository is named only where there are several. */
  static Table table(List<Reservation> reservations, Context context) {
    boolean several = reservations.stream().map(Reservation::repository).distinct().count() > 1;
    long now = context.clock().millis();
    Table table = new Table("PATTERN", "AGENT", "LEFT", "REASON");
    for (Reservation it : reservations) {
      table.row(
          several ? it.repository() + ": " + it.pattern() : it.pattern(),
          it.agent(),
          Units.age(it.expires() - now + 999),
          it.edit() ? "(edited)" : Terminal.excerpt(it.reason(), 100));
    }
    return table;
  }

  /** Advice must not keep anyone from committing because it cannot be had. */
  private void check(List<Path> named, Context context) throws IOException, InterruptedException {
    try (Rollcall client = context.client().open()) {
      checkInTime(Projects.of(client), named.isEmpty() ? staged(context) : named);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.RESERVED) {
        throw e;
      }
      context.note("rollcall: Reservations were not checked. " + e.getMessage());
    }
  }

  /** A call that is still under way ends when the client is closed. */
  private void checkInTime(Projects projects, List<Path> files) throws InterruptedException {
    try {
      CompletableFuture.runAsync(() -> projects.checkReservations(project.name, files))
          .get(CHECK_SECONDS, TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw ErrorCode.RELAY_UNREACHABLE.because(
          "The broker did not answer within " + CHECK_SECONDS + " seconds.");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    }
  }

  /** Under both names, for one that is renamed. */
  private static List<Path> staged(Context context) throws IOException, InterruptedException {
    Path top = context.cwd().resolve(git(context, "rev-parse", "--show-cdup").strip());
    return Stream.of(
            git(
                    context,
                    "-c",
                    "diff.relative=false",
                    "diff",
                    "--cached",
                    "--name-only",
                    "--no-renames",
                    "-z")
                .split("\0"))
        .filter(name -> !name.isEmpty())
        .map(top::resolve)
        .toList();
  }

  /** With the caller's variables: in a hook they name the index that is being committed. */
  private static String git(Context context, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = Stream.concat(Stream.of("git"), Stream.of(arguments)).toList();
    Programs.Output git =
        Programs.run(
            Programs.builder(command, context.cwd(), context.env())
                .redirectError(ProcessBuilder.Redirect.DISCARD));
    if (git.status() != 0) {
      throw ErrorCode.BAD_FILE.because(
          "Git finds no repository at " + context.cwd() + ". Run this in a checkout.");
    }
    return git.text();
  }
}
