package dev.rollcall.broker.internal.storage;

/** Word from a transaction to the brokers that share its database. */
record Notification(String topic, String detail) {
  /** PostgreSQL's notifications hold under 8000 bytes. */
  static final int MAX_CHARS = 7900;

  Notification {
    if (topic.length() + detail.length() >= MAX_CHARS || !isPrintableAscii(detail)) {
      throw new IllegalArgumentException("A signal must be short, and printable ASCII");
    }
  }

  private static boolean isPrintableAscii(String text) {
    return text.chars().allMatch(c -> c >= ' ' && c <= '~');
  }
}
