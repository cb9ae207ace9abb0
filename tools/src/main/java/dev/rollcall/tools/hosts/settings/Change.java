package dev.rollcall.tools.hosts.settings;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What is to happen to one file. Every change is worked out before any is applied, so that one bad
 * file leaves all of them alone.
 *
 * @param details what is added or removed, in words
 */
public record Change(Path file, List<String> details, Step step) {
  /** Carries the change out. */
  public interface Step {
    void apply() throws IOException, InterruptedException;
  }
}
