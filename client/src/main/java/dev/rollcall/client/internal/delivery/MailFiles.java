package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.AttachmentLists;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** Sees to it that a relay has a message's files before it gets the message, each time. */
public record MailFiles(Self self, Store store, Relays relays, Transfers transfers) {
  /** A copy that no mail names may belong to a process that is still uploading. */
  private static final long UNNAMED_KEPT_MS = 24 * 3_600_000L;

  /** Seals and uploads files before their mail is queued, so that they hold up no other mail. */
  List<Attachment> sealAndUpload(List<Path> paths) {
    List<Attachment> files = transfers.copies().seal(paths);
    try {
      upload(files);
    } catch (RollcallException e) {
      transfers.copies().delete(files);
      throw e;
    }
    return files;
  }

  /** Throws if every relay refuses. Those that are only away get the files later, with the mail. */
  void upload(List<Attachment> files) {
    if (files.isEmpty()) {
      return;
    }
    Reach room =
        relays.ask(Relays.Patience.BRIEF, relay -> transfers.announce(relay, files, 0)).reach();
    Reach reach =
        relays
            .askAgain(
                room,
                relay -> {
                  transfers.upload(relay, files, 0);
                  return relay;
                })
            .reach();
    if (!reach.answered().isEmpty()) {
      return;
    }
    if (reach.problems().values().stream().noneMatch(MailFiles::isOutage)) {
      relays.askAgain(
          room,
          relay -> {
            transfers.discard(relay, files);
            return relay;
          });
      reach.require();
    }
    transfers.copies().sync(files);
  }

  /**
   * The parcels whose files the relay has, until they expire. One for which it has no room is left
   * for its next sending, and holds up no other.
   */
  List<Relay.Parcel> supply(Relay relay, List<Relay.Parcel> parcels) {
    Map<String, List<Attachment>> lists = store.read(AttachmentLists::inTransit);
    return lists.isEmpty()
        ? parcels
        : parcels.stream()
            .filter(parcel -> supply(relay, parcel, lists.getOrDefault(parcel.id(), List.of())))
            .toList();
  }

  /** Drops the copies of what was read, or expired over a week ago without being sent again. */
  void tidy() {
    Map<String, Boolean> needed =
        store.read(sql -> AttachmentLists.stillNeeded(sql, self.now() - Limits.MAX_TTL_MS));
    transfers
        .copies()
        .deleteIf(
            (id, sealedAt) -> !needed.getOrDefault(id, self.now() - sealedAt < UNNAMED_KEPT_MS));
  }

  private boolean supply(Relay relay, Relay.Parcel parcel, List<Attachment> files) {
    try {
      if (!files.isEmpty() && parcel.expires() >= self.now()) {
        transfers.upload(relay, files, parcel.expires());
      }
      return true;
    } catch (RollcallException e) {
      if (isOutage(e)) {
        throw e;
      }
      LoggerFactory.getLogger(MailFiles.class)
          .debug("{} lacks the files of {}: {}", relay.url(), parcel.id(), e.getMessage());
      // Files that are lost for good must not cost the text too.
      return e.code() == ErrorCode.UNKNOWN_ATTACHMENT;
    }
  }

  private static boolean isOutage(RollcallException problem) {
    return problem.mayPass() && problem.code() != ErrorCode.STORAGE_FULL;
  }
}
