package dev.rollcall.tools;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Every command that can be run, as it is typed: {@code send}, {@code project create}. */
public final class CommandNames {
  private CommandNames() {}

  public static List<String> all() {
    return Stream.of(Commands.values())
        .flatMap(command -> under(command.word(), new CommandLine(command.create())))
        .toList();
  }

  private static Stream<String> under(String words, CommandLine command) {
    Map<String, CommandLine> parts = command.getSubcommands();
    return parts.isEmpty()
        ? Stream.of(words)
        : parts.keySet().stream().flatMap(word -> under(words + " " + word, parts.get(word)));
  }
}
