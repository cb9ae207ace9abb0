package dev.rollcall.client;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The files beside this home's mail. {@link Draft#attaching} sends them. */
public interface Attachments {
  /**
   * A file that was checked and written.
   *
   * @param name as its sender gave it. The path ends in a safe form of that, which was free.
   */
  record Fetched(String name, long size, Path path) {}

  /** Hears how far a file's upload or download has come, on any thread. */
  @FunctionalInterface
  interface Progress {
    void moved(String name, long bytes, long size);
  }

  /**
   * What to fetch, and where to. Start with {@link #of}.
   *
   * @param id whole, or its first 4 digits or more
   * @param folder null for a new one outside any repository
   * @param textIf picks the texts that are written too, each, as a file of its own
   */
  record Wanted(String id, @Nullable Path folder, Predicate<String> textIf) {
    public static Wanted of(String id) {
      return new Wanted(id, null, text -> false);
    }

    public Wanted into(@Nullable Path folder) {
      return new Wanted(id, folder, textIf);
    }

    public Wanted withTextIf(Predicate<String> test) {
      return new Wanted(id, folder, test);
    }
  }

  /**
   * Writes all the files of a message that this home sent or received, or none. It overwrites
   * nothing, and writes only inside the folder, whatever the files are called.
   */
  List<Fetched> fetch(Wanted wanted);
}
