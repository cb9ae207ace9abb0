package dev.rollcall.tools.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses a command's arguments, runs it, and turns its outcome into an exit status. */
public final class Dispatcher {
  private static final String PROGRAM = "rollcall";

  static {
    // Picocli would load these classes for converters that no command uses.
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    System.setProperty("picocli.disable.closures", "true");
  }

  private Dispatcher() {}

  /**
   * Runs an annotated command, or a whole {@link CommandLine}.
   *
   * @param afterParsing runs before the command does
   */
  public static int run(Object command, Context context, List<String> args, Runnable afterParsing) {
    if (lostCharacters(args)) {
      return misused(
          parser(command),
          "An argument has characters that the locale lacks, or the locale is not installed. Set LC_ALL=C.UTF-8.",
          context);
    }
    PlainLine plain = PlainLine.of(args);
    if (plain != null && command instanceof Shortcut shortcut && shortcut.take(plain.words())) {
      afterParsing.run();
      return perform(shortcut, context.with(plain.json(), plain.session()), null);
    }
    CommandLine parser = parser(command);
    parser.setUnmatchedOptionsArePositionalParams(hasProseWithLeadingDash(args));
    try {
      ParseResult parsed = parser.parseArgs(args.toArray(new String[0]));
      afterParsing.run();
      return run(parsed, context);
    } catch (ParameterException e) {
      return misused(e.getCommandLine(), explain(e), context);
    }
  }

  /** The command's parser, with the options and conventions that all commands share. */
  public static CommandLine parser(Object command) {
    CommandLine parser = command instanceof CommandLine built ? built : new CommandLine(command);
    addSharedParts(parser);
    return parser
        .setExpandAtFiles(false)
        .setPosixClusteredShortOptionsAllowed(false)
        .setOverwrittenOptionsAllowed(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, new DurationConverter());
  }

  /**
   * Java puts this character for bytes that it cannot decode, and only in UTF-8 can one type it.
   */
  private static boolean lostCharacters(List<String> args) {
    return String.join("", args).contains("\uFFFD")
        && !"UTF-8".equals(System.getProperty("sun.jnu.encoding"));
  }

  /** Text such as "- first item" or "--force is broken" is no option. */
  private static boolean hasProseWithLeadingDash(List<String> args) {
    for (String arg : args) {
      if (arg.startsWith("-") && arg.matches("(?s)[^=]*\\s.*")) {
        return true;
      }
    }
    return false;
  }

  private static void addSharedParts(CommandLine parser) {
    CommandSpec spec = parser.getCommandSpec();
    spec.addOption(
        OptionSpec.builder("--as")
            .type(String.class)
            .paramLabel("ID")
            .description("Act as this session (default: ROLLCALL_SESSION).")
            .build());
    spec.addOption(OptionSpec.builder("--json").description("Print JSON, for programs.").build());
    spec.addOption(
        OptionSpec.builder("-h", "--help").usageHelp(true).description("Show this help.").build());
    spec.usageMessage().sortOptions(false).sortSynopsis(false).abbreviateSynopsis(true);
    spec.usageMessage().synopsisHeading("%nUsage: ");
    if (spec.usageMessage().description().length > 0) {
      spec.usageMessage().descriptionHeading("%n");
    }
    spec.usageMessage().optionListHeading("%nOptions:%n");
    if (!spec.positionalParameters().isEmpty()) {
      spec.usageMessage().parameterListHeading("%n");
    }
    if (spec.usageMessage().footer().length > 0) {
      spec.usageMessage().footerHeading("%nExamples:%n");
    }
    if (!spec.name().equals(PROGRAM)) {
      spec.usageMessage().commandListHeading("%nCommands:%n");
    }
    new HashSet<>(parser.getSubcommands().values()).forEach(Dispatcher::addSharedParts);
  }

  private static int run(ParseResult first, Context given) {
    boolean json = false;
    String session = null;
    CommandLine invoked = first.commandSpec().commandLine();
    for (ParseResult level = first; level != null; level = level.subcommand()) {
      invoked = level.commandSpec().commandLine();
      json |= level.hasMatchedOption("--json");
      session = level.matchedOptionValue("--as", session);
      if (level.isUsageHelpRequested()) {
        return level.unmatched().isEmpty() || invoked.getSubcommands().isEmpty()
            ? help(invoked, given)
            : misused(invoked, noSuchCommand(level.unmatched().get(0), invoked), given);
      }
    }
    Context context = given.with(json, session);
    if (!(invoked.getCommand() instanceof Action action)) {
      String choices = String.join(", ", invoked.getSubcommands().keySet());
      return misused(invoked, "Name one of its commands: " + choices + ".", context);
    }
    return perform(action, context, invoked);
  }

  private static int perform(Action action, Context context, @Nullable CommandLine parser) {
    try {
      return action.run(context);
    } catch (UsageException e) {
      return misused(
          parser == null ? parser(action) : parser, String.valueOf(e.getMessage()), context);
    } catch (IOException | InterruptedException | RuntimeException | LinkageError e) {
      return Failures.report(e, context);
    }
  }

  private static int help(CommandLine command, Context context) {
    try {
      context.print(named(command).getUsageMessage(Ansi.OFF).stripTrailing());
      return Exit.OK;
    } catch (OutputException e) {
      return Failures.report(e, context);
    }
  }

  private static int misused(CommandLine command, String problem, Context context) {
    context.note(PROGRAM + ": " + problem);
    context.note("See `" + named(command).getCommandSpec().qualifiedName() + " --help`.");
    return Exit.USAGE;
  }

  /** A command is parsed alone, for speed, but is shown as a part of the program. */
  private static CommandLine named(CommandLine command) {
    CommandSpec top = command.getCommandSpec().root();
    if (!top.name().equals(PROGRAM)) {
      CommandSpec.create().name(PROGRAM).addSubcommand(top.name(), top.commandLine());
    }
    return command;
  }

  private static String explain(ParameterException e) {
    if (e instanceof UnmatchedArgumentException unmatched && !unmatched.isUnknownOption()) {
      String word = unmatched.getUnmatched().get(0);
      if (e.getCommandLine().getSubcommands().isEmpty()) {
        return "Did not expect '" + word + "'. Put text with spaces in quotes.";
      }
      return noSuchCommand(word, e.getCommandLine());
    }
    boolean mayBeText =
        e instanceof UnmatchedArgumentException
            && !e.getCommandLine().getCommandSpec().positionalParameters().isEmpty();
    return String.valueOf(e.getMessage())
            .replaceFirst("is not (an int|a long)$", "is not a whole number, or is too large")
        + (mayBeText ? ". If that is text, put -- before it." : "");
  }

  /** Picocli's own suggestion for "sned" is "renew-claim". */
  private static String noSuchCommand(String typed, CommandLine parent) {
    LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
    return "There is no command '"
        + typed
        + "'."
        + parent.getSubcommands().keySet().stream()
            .filter(name -> name.startsWith(typed) || distance.apply(typed, name) <= 2)
            .min(Comparator.comparing(name -> distance.apply(typed, name)))
            .map(name -> " Did you mean " + name + "?")
            .orElse("");
  }

  /** No lambda: one would keep Picocli's interface, and all its classes, out of the archive. */
  private static final class DurationConverter implements CommandLine.ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      try {
        return Units.parseDuration(text);
      } catch (UsageException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }
}
