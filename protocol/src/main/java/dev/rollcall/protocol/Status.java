package dev.rollcall.protocol;

import java.util.Locale;

/** How far a message has come. */
public enum Status {
  /** No relay has it yet. */
  PENDING,
  /** A relay has it, and nothing more is known. */
  BUS_ACCEPTED,
  /** The recipient stored it. */
  DELIVERED,
  /** The recipient's agent took it. */
  READ,
  /** It was still unread when its time ran out. */
  EXPIRED,
  /** It was refused, for a stated reason. */
  REJECTED;

  public static Status parse(String name) {
    for (Status status : values()) {
      if (status.toString().equals(name)) {
        return status;
      }
    }
    throw ErrorCode.BAD_REQUEST.because("Unknown message status. Upgrade Rollcall.");
  }

  /** Whether the sender still waits for word of it. */
  public boolean isOpen() {
    return this == PENDING || this == BUS_ACCEPTED || this == DELIVERED;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
