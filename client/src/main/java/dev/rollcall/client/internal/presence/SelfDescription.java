package dev.rollcall.client.internal.presence;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a session chooses to say of itself. */
public record SelfDescription(
    Path folder, String summary, @Nullable String host, boolean wakeable) {
  public SelfDescription withSummary(String summary) {
    return new SelfDescription(folder, summary, host, wakeable);
  }

  public SelfDescription withWakeable(boolean wakeable) {
    return new SelfDescription(folder, summary, host, wakeable);
  }
}
