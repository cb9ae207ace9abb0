package dev.rollcall.client.projects;

import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.ProjectNames;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A broadcast to be posted. All members can read it on the board.
 *
 * @param urgent whether it wakes its readers, and comes before their other mail
 * @param pin whether it stays until it is unpinned, and reaches those who join later
 * @param cap only agents with this capability get it; null for all
 * @param id 32 hex digits. Posting again under the same id posts nothing new.
 */
public record NewBroadcast(
    String text, boolean urgent, boolean pin, @Nullable String cap, List<Path> files, String id) {
  public NewBroadcast {
    Text.requireWithinLimit(text);
    cap = cap == null ? null : ProjectNames.capability(cap);
    files = Attachment.requireFew(files);
    Envelope.requireId(id);
  }

  /** Quiet, for all, and with a new id. */
  public static NewBroadcast of(String text) {
    return new NewBroadcast(text, false, false, null, List.of(), Envelope.newId());
  }

  public NewBroadcast withUrgent(boolean urgent) {
    return new NewBroadcast(text, urgent, pin, cap, files, id);
  }

  public NewBroadcast withPin(boolean pin) {
    return new NewBroadcast(text, urgent, pin, cap, files, id);
  }

  public NewBroadcast withCap(@Nullable String cap) {
    return new NewBroadcast(text, urgent, pin, cap, files, id);
  }

  /** Up to 16 files of 100 MiB each. They stay for as long as the broadcast. */
  public NewBroadcast attaching(List<Path> files) {
    return new NewBroadcast(text, urgent, pin, cap, files, id);
  }

  public NewBroadcast withId(String id) {
    return new NewBroadcast(text, urgent, pin, cap, files, id);
  }
}
