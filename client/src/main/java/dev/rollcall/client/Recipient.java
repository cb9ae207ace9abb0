package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Naming;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whom mail is for, or from. {@code toString} gives the form that {@link #parse} reads. */
public sealed interface Recipient {
  /**
   * Reads {@code PEER}, {@code PEER#SESSION}, {@code PROJECT/AGENT} or {@code PROJECT/@MEMBER}. A
   * peer is a name, {@code self} or a key.
   */
  static Recipient parse(String text) {
    String[] parts = text.split("/", 2);
    if (parts.length == 1) {
      parts = text.split("#", 2);
      return new ToPeer(parts[0], parts.length == 2 ? parts[1] : null);
    }
    return parts[1].startsWith("@")
        ? new ToMember(Naming.fold(parts[0]), parts[1].substring(1))
        : new ToAgent(Naming.fold(parts[0]), Naming.fold(parts[1]));
  }

  /** Who is at an address, given this home's name for them. A stranger goes by their key. */
  static Recipient at(Address address, @Nullable String name) {
    return name != null && parse(name) instanceof InProject named
        ? named
        : new ToPeer(name != null ? name : address.pubkey().toString(), address.sessionId());
  }

  /**
   * @param session exactly this one, listed or not; null lets routing choose
   */
  record ToPeer(String name, @Nullable String session) implements Recipient {
    @Override
    public String toString() {
      return session == null ? name : name + "#" + session;
    }
  }

  /** Someone whom a project knows, and who needs no pairing. */
  sealed interface InProject extends Recipient {
    String project();
  }

  /** Whichever session has the name. */
  record ToAgent(String project, String name) implements InProject {
    @Override
    public String toString() {
      return project + "/" + name;
    }
  }

  /**
   * A member who wrote without joining, in the session that they wrote from. A name that ends in
   * {@code #person} means that member as a person, whether or not they wrote.
   */
  record ToMember(String project, String name) implements InProject {
    /** The member's name, if their person is meant. */
    public Optional<String> person() {
      String ending = "#" + Address.PERSON;
      return Optional.of(Naming.fold(name))
          .filter(typed -> typed.endsWith(ending))
          .map(typed -> typed.substring(0, typed.length() - ending.length()));
    }

    @Override
    public String toString() {
      return project + "/@" + name;
    }
  }
}
