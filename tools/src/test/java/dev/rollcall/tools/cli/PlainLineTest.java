package dev.rollcall.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.inbox.StatusCommand;
import dev.rollcall.tools.projects.AgentsCommand;
import dev.rollcall.tools.projects.ClaimCommand;
import dev.rollcall.tools.projects.RequestCommand;
import dev.rollcall.tools.projects.RequestsCommand;
import dev.rollcall.tools.relay.HistoryCommand;
import dev.rollcall.tools.relay.SendCommand;
import java.util.List;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import picocli.CommandLine.ParseResult;

class PlainLineTest {
  private static final List<Supplier<Shortcut>> SHORTCUTS =
      List.of(
          () -> new SendCommand(),
          StatusCommand::new,
          () -> new HistoryCommand(),
          AgentsCommand::new,
          RequestCommand::new,
          RequestsCommand::new,
          ClaimCommand.Claim::new,
          ClaimCommand.Complete::new);

  @Property(seed = "1", tries = 1500, maxDiscardRatio = 20)
  void theShortcutReadsALineAsPicocliDoes(
      @ForAll("commands") Supplier<Shortcut> command, @ForAll("lines") List<String> args) {
    PlainLine plain = PlainLine.of(args);
    Shortcut quick = command.get();
    Assume.that(plain != null && quick.take(plain.words()));
    Shortcut parsed = command.get();
    ParseResult result = Dispatcher.parser(parsed).parseArgs(args.toArray(String[]::new));

    // Each request is given a new id.
    assertThat(quick)
        .usingRecursiveComparison()
        .ignoringFields(quick instanceof RequestCommand ? "id" : "layer")
        .isEqualTo(parsed);
    assertThat(plain.json()).isEqualTo(result.hasMatchedOption("--json"));
    assertThat(plain.session()).isEqualTo(result.matchedOptionValue("--as", (String) null));
  }

  @Provide
  Arbitrary<Supplier<Shortcut>> commands() {
    return Arbitraries.of(SHORTCUTS);
  }

  @Provide
  Arbitrary<List<String>> lines() {
    return Arbitraries.of("--as", "--json", "--", "bob", "", "a b", "@x", "\"q\"", "k=v", "${x}")
        .list()
        .ofMaxSize(5);
  }
}
