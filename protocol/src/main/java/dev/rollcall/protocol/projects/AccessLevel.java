package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import java.util.Locale;

/** How much someone may do in a repository, from least to most. */
public enum AccessLevel {
  /** No more than the public may. */
  NONE,
  READ,
  TRIAGE,
  WRITE,
  MAINTAIN,
  ADMIN;

  /** Reads a minimum level, in GitHub's words or GitLab's. */
  public static AccessLevel parse(String name) {
    return switch (Naming.fold(name)) {
      case "read", "pull", "planner" -> READ;
      case "triage", "reporter" -> TRIAGE;
      case "write", "push", "developer" -> WRITE;
      case "maintain", "maintainer" -> MAINTAIN;
      case "admin", "owner" -> ADMIN;
      default ->
          throw ErrorCode.BAD_REQUEST.because(
              "An access level is read, triage, write, maintain or admin.");
    };
  }

  public boolean reaches(AccessLevel minimum) {
    return compareTo(minimum) >= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
