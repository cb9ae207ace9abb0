package dev.rollcall.client.internal.presence;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a session chooses to say of itself. */
public record Profile(Path folder, String summary, @Nullable String host, boolean wakeable) {
  public Profile withSummary(String summary) {
    return new Profile(folder, summary, host, wakeable);
  }

  public Profile withWakeable(boolean wakeable) {
    return new Profile(folder, summary, host, wakeable);
  }
}
