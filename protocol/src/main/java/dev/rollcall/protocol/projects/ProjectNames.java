package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Checks names, and returns each in the one spelling in which it is stored and compared. */
public final class ProjectNames {
  // Short enough that a project and an agent together make a session id.
  private static final Pattern WORD = Pattern.compile("[a-z0-9][a-z0-9._-]{0,55}");
  private static final Pattern CAPABILITY =
      Pattern.compile("[\\p{L}\\p{N}.][\\p{L}\\p{N}\\p{M}._+#:/-]{0,62}");

  private static final String CAP = "cap:";

  private ProjectNames() {}

  public static String project(String name) {
    return word(name, "A project's");
  }

  public static String agent(String name) {
    return word(name, "An agent's");
  }

  /** A member's name as it is shown. Two are the same if their {@link Naming#fold}s are. */
  public static String member(String name) {
    return require(
        Naming.VALID,
        Naming.strip(name),
        "A member's name is 1 to 63 visible characters without # or /, and does not start with - or @.");
  }

  /** A member's name within a sentence. One that is more than a plain word could pass for prose. */
  public static String quoted(String member) {
    return WORD.matcher(member.toLowerCase(Locale.ROOT)).matches() ? member : Json.string(member);
  }

  public static String capability(String name) {
    String folded = Naming.fold(name);
    return require(
        CAPABILITY,
        folded.startsWith(CAP) ? folded.substring(CAP.length()) : folded,
        "A capability is one word of up to 63 letters, digits or ._+#:/- such as review or c++.");
  }

  /** Whom a request is for: {@code @MEMBER}, {@code cap:NAME} or {@code PROJECT/AGENT}. */
  public static String target(String target) {
    String folded = Naming.fold(target);
    if (folded.startsWith("@")) {
      return memberTarget(member(folded.substring(1)));
    }
    if (folded.startsWith(CAP)) {
      return capabilityTarget(capability(folded));
    }
    String[] parts = folded.split("/", -1);
    if (parts.length == 2) {
      return project(parts[0]) + "/" + agent(parts[1]);
    }
    throw ErrorCode.BAD_NAME.because(
        "A request goes to @MEMBER, for any agent of that member, to cap:NAME, for any agent with that capability, or to PROJECT/AGENT.");
  }

  /** The agent's name in a {@link #target}, if it is for one agent. */
  public static Optional<String> agentIn(String target) {
    return target.startsWith("@") || target.startsWith(CAP)
        ? Optional.empty()
        : Optional.of(target.substring(target.indexOf('/') + 1));
  }

  /** An agent's name or a target within a sentence. Only {@code @MEMBER} may need quotes. */
  public static String shown(String name) {
    if (name.startsWith("@")) {
      return "@" + quoted(member(name.substring(1)));
    }
    return name.startsWith(CAP) || name.contains("/") ? target(name) : agent(name);
  }

  public static String memberTarget(String member) {
    return "@" + Naming.fold(member);
  }

  public static String capabilityTarget(String capability) {
    return CAP + capability;
  }

  private static String word(String name, String whose) {
    return require(
        WORD,
        Naming.fold(name),
        whose
            + " name is 1 to 56 ASCII letters, digits, dots, dashes or underscores, and starts with a letter or digit.");
  }

  private static String require(Pattern valid, String name, String rule) {
    if (!valid.matcher(name).matches()) {
      throw ErrorCode.BAD_NAME.because(rule);
    }
    return name;
  }
}
