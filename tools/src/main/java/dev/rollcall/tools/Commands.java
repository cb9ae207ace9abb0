package dev.rollcall.tools;

import dev.rollcall.tools.broker.BrokerCommand;
import dev.rollcall.tools.broker.InviteCommand;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table of commands, in the order of the help. Only the one invoked is loaded. */
enum Commands {
  // Mail

  // Identity and peers

  // Agent hosts

  // Projects

  // Swarms

  // Operating
  BROKER(Topic.OPERATING),
  INVITE(Topic.OPERATING),
  COMPLETION(Topic.OPERATING);

  /** The headings of the help. */
  enum Topic {
    MAIL("Mail"),
    PEERS("Identity and peers"),
    HOSTS("Agent hosts"),
    PROJECTS("Projects"),
    SWARMS("Swarms"),
    OPERATING("Operating");

    final String heading;

    Topic(String heading) {
      this.heading = heading;
    }
  }

  final Topic topic;

  Commands(Topic topic) {
    this.topic = topic;
  }

  /** An {@link Action}, a group of them, or a {@link RawAction}; each is annotated for Picocli. */
  Object create() {
    return switch (this) {
      // Mail

      // Identity and peers

      // Agent hosts

      // Projects

      // Swarms

      // Operating
      case BROKER -> new BrokerCommand();
      case INVITE -> new InviteCommand();
      case COMPLETION -> new CompletionCommand();
    };
  }

  /** The name as it is typed. */
  String word() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static @Nullable Commands named(String word) {
    for (Commands command : values()) {
      if (command.word().equals(word)) {
        return command;
      }
    }
    return null;
  }
}
