package dev.rollcall.client;

import java.io.IOException;

/** Takes mail. A message counts as read once this returns, and stays unread if it throws. */
@FunctionalInterface
public interface MessageHandler {
  void handle(Message message) throws IOException;
}
