package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.GroupKey;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns a project's texts into what its broker stores, and back. In a readable project they stay as
 * they are, so that callers need not ask which kind it is. Safe for many threads.
 */
public final class ProjectTexts {
  private final Store store;
  private final ProjectPin pin;
  private final @Nullable GroupKey current;
  private final Map<Pubkey, Optional<GroupKey>> secrets = new ConcurrentHashMap<>();

  /**
   * @param current null if the project is readable, or nothing is to be sealed
   */
  ProjectTexts(Store store, ProjectPin pin, @Nullable GroupKey current) {
    this.store = store;
    this.pin = pin;
    this.current = current;
  }

  public ProjectPin pin() {
    return pin;
  }

  /**
   * @param context the text's place, such as {@code card/AGENT}
   */
  public String seal(String context, String text) {
    return !pin.isSealed() || text.isEmpty() ? text : currentKey().seal(pin.id(), context, text);
  }

  /** For a text whose repetition the broker must notice. */
  public String sealAlike(String context, String text) {
    return pin.isSealed() ? currentKey().sealAlike(pin.id(), context, text) : text;
  }

  private GroupKey currentKey() {
    return Objects.requireNonNull(current, "Only ProjectLogs.sealing gives a key");
  }

  /** Refuses plain text in a sealed project, and text that was sealed for another place. */
  public String open(String context, String stored) {
    if (!pin.isSealed() || stored.isEmpty()) {
      return stored;
    }
    Pubkey key =
        GroupKey.namedIn(stored)
            .orElseThrow(
                () ->
                    ErrorCode.NOT_SEALED.because(
                        "%1$s is sealed, and its broker gave plain text. If it was readable before, an admin can finish with `rollcall project seal %1$s --yes`."
                            .formatted(pin.name())));
    return secrets
        .computeIfAbsent(
            key, named -> store.read(sql -> new StoredLogs(sql).secret(pin.id(), named)))
        .orElseThrow(
            () ->
                ErrorCode.NO_KEY.because(
                    "This home was not given the key of that text. Wait until a member who has it next writes in "
                        + pin.name()
                        + "."))
        .open(pin.id(), context, stored);
  }

  /** Whether any text so far was under a key that this home does not have. */
  boolean hasLackedAKey() {
    return secrets.containsValue(Optional.empty());
  }

  /** As {@link #open}, for a text that can be done without. */
  public Optional<String> tryOpen(String context, String stored) {
    return Lenient.orEmpty(() -> open(context, stored));
  }
}
