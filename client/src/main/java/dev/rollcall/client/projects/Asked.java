package dev.rollcall.client.projects;

import java.util.Optional;

/** A question that is out. Each kind of target has its own. */
interface Asked extends AutoCloseable {
  String id();

  /** The answer, if it has come. Fails if none will. */
  Optional<Answer> look();

  /** Takes the question back. Returns an answer that came at the last moment. */
  Optional<Answer> withdraw();

  /** How far it had come, in words for one who gives up. */
  String progress();

  @Override
  default void close() {}
}
