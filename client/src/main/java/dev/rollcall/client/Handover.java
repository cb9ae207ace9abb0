package dev.rollcall.client;

import java.util.List;

/**
 * Unread mail that no other reader gets meanwhile. What is not confirmed by {@link #close} stays
 * unread.
 */
public interface Handover extends AutoCloseable {
  List<Message> messages();

  /** Marks the messages read. Call it only once they really reached the agent. */
  void confirm();

  @Override
  void close();
}
