package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Pubkey;
import java.util.Locale;

/** A key with a name in a project. */
public record Member(String name, Pubkey pubkey, Role role) {
  public enum Role {
    ADMIN,
    MEMBER,
    BOT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
