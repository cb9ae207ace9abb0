package dev.rollcall.tools.hosts.settings;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What is to happen to one file. Every change is worked out and checked before any is applied, so
 * that one bad file leaves all of them alone.
 *
 * @param details what is added or removed, in words
 * @param addition the text that is added, for a person who has to do it by hand
 */
public record FileChange(Path file, List<String> details, String addition, Step step) {
  /** Carries the change out. */
  public interface Step {
    void apply() throws IOException, InterruptedException;
  }

  public boolean isPossible() throws IOException {
    return SettingsFile.isWritable(file);
  }
}
