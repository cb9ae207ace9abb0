package dev.rollcall.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.projects.ProjectMail;
import dev.rollcall.tools.relay.SendCommand;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import picocli.CommandLine.ParseResult;

class PlainLineTest {
  @Property(seed = "1", tries = 600, maxDiscardRatio = 20)
  void theShortcutReadsALineAsPicocliDoes(@ForAll("lines") List<String> args) {
    PlainLine plain = PlainLine.of(args);
    SendCommand quick = new SendCommand(new ProjectMail());
    Assume.that(plain != null && quick.take(plain.words()));

    SendCommand parsed = new SendCommand(new ProjectMail());
    ParseResult result = Dispatcher.parser(parsed).parseArgs(args.toArray(String[]::new));
    assertThat(quick)
        .usingRecursiveComparison()
        .comparingOnlyFields("to", "text")
        .isEqualTo(parsed);
    assertThat(plain.json()).isEqualTo(result.hasMatchedOption("--json"));
    assertThat(plain.session()).isEqualTo(result.matchedOptionValue("--as", (String) null));
  }

  @Provide
  Arbitrary<List<String>> lines() {
    return Arbitraries.of("--as", "--json", "--", "bob", "", "a b", "@x", "\"q\"", "k=v", "${x}")
        .list()
        .ofMaxSize(5);
  }
}
