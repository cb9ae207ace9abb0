package dev.rollcall.tools.conversation;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.EditGuard;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Reservation;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps an {@link EditGuard} for whichever agent a conversation is, and none while it is none. */
final class GuardedEdits {
  private final Path folder;
  private volatile @Nullable EditGuard guard;

  // Guarded by this.
  private @Nullable Joined guarded;
  private boolean closed;

  GuardedEdits(Path folder) {
    this.folder = folder;
  }

  synchronized void follow(Agent agent, @Nullable Joined joined) {
    if (!closed && !Objects.equals(joined, guarded)) {
      EditGuard before = guard;
      guard = joined == null ? null : agent.guardEdits(folder);
      guarded = joined;
      if (before != null) {
        // A hook may be waiting.
        CompletableFuture.runAsync(before::close);
      }
    }
  }

  List<Reservation> before(List<Path> files) {
    EditGuard current = guard;
    return current == null ? List.of() : current.beforeEdit(files);
  }

  synchronized void close() {
    closed = true;
    EditGuard last = guard;
    guard = null;
    if (last != null) {
      last.close();
    }
  }
}
