package dev.rollcall.client.internal.presence;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Hex;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The digests of announcements that this home has verified, in a file, so that each command need
 * not verify a large roster anew. A file that is lost or damaged only costs that time.
 */
public final class VerifiedBefore {
  private static final String FILE = "verified-1";
  // Fewer are verified sooner than a file is written.
  private static final int WORTH_SAVING = 64;

  private final @Nullable PrivateFolder home;
  private final AtomicInteger missed = new AtomicInteger();
  private volatile @Nullable Set<String> digests;

  /** Without a folder, nothing is kept. */
  public VerifiedBefore(@Nullable PrivateFolder home) {
    this.home = home;
  }

  /** Reads the file, once. Until then nothing is known, which spares a look-up of one key. */
  void load() {
    if (home != null && digests == null) {

      Afterwards.attempt(
          () -> digests = new HashSet<>(home.readOrCreate(FILE, () -> "").lines().toList()));
    }
  }

  boolean has(String signed) {
    Set<String> loaded = digests;
    return loaded != null && loaded.contains(Hex.sha256(signed));
  }

  void noteNew() {
    missed.incrementAndGet();
  }

  /** Replaces the file, once enough is missing from it. */
  void save(Set<String> verified) {
    if (home != null && missed.get() >= WORTH_SAVING) {
      missed.set(0);
      Afterwards.attempt(
          () ->
              home.replace(
                  FILE, verified.stream().map(Hex::sha256).collect(Collectors.joining("\n"))));
    }
  }
}
