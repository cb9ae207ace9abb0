package dev.rollcall.client.projects;

import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.SignedBroadcasts;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * A project's broadcasts, as {@link Board#broadcasts} gives them. An id may be given by its start.
 * Each call can be repeated without harm. Safe for many threads.
 */
public final class Broadcasts {

  private final PoolCalls calls;

  Broadcasts(PoolCalls calls) {
    this.calls = calls;
  }

  /** Tells every other agent. It is stored once, so it costs the same however many there are. */
  public Broadcast post(NewBroadcast broadcast) {
    return calls.attaching(broadcast.files(), files -> post(broadcast, files));
  }

  /** Takes down one's own pin or, for admins, anyone's. Returns its whole id. */
  public String unpin(String id) {
    return calls
        .call(
            Relay.Call.post(calls.ownPath("broadcasts") + "/" + checked(id) + "/unpin", Map.of()),
            SignedBroadcast.Stored.class)
        .broadcast()
        .id();
  }

  public Optional<Broadcast> find(String id) {
    try {
      SignedBroadcast.Stored stored = progress(id).stored();
      return Optional.of(Broadcast.of(opening().open(stored)));
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_MESSAGE) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Who has read it is the broker's word. */
  public Broadcast.Status status(String id) {
    SignedBroadcast.Progress progress = progress(id);
    return new Broadcast.Status(progress.stored().broadcast().id(), progress.unreadBy());
  }

  /** Oldest first. */
  public List<Broadcast> pins() {
    return read(true, (signing, stored) -> true, pin -> true, Integer.MAX_VALUE);
  }

  /**
   * The texts of pins that are no longer shown, since their member was removed or their device
   * revoked. They are for a person to pin again, or not. The next pin takes them down.
   */
  public List<String> fallenPins() {
    return opening().fallenPins(calls.relay()).stream().map(SignedBroadcast::text).toList();
  }

  /** The latest of those that are not pinned and that pass a test, oldest first. */
  public List<Broadcast> latest(Predicate<Broadcast> test, int limit) {
    return read(false, (signing, stored) -> true, test, limit);
  }

  /** All that are not pinned and whose id, author and text pass a test. Only those are verified. */
  List<Broadcast> search(Predicate<String> test) {
    return read(
        false,
        (signing, stored) -> test.test(signing.unverifiedWords(stored)),
        any -> true,
        Integer.MAX_VALUE);
  }

  Optional<Transfers.Source> attached(String id) {
    return find(id)
        .map(
            found ->
                new Transfers.Source(
                    found.id(),
                    found.attachments(),
                    Map.of("broadcast.txt", found.text()),
                    () -> List.of(calls.relay()),
                    calls.projectPath() + "/attachments"));
  }

  private Broadcast post(NewBroadcast wanted, List<Attachment> files) {
    SavedHandle handle = calls.handle();
    return calls.sealing(
        work -> {
          SignedBroadcasts signing = new SignedBroadcasts(work);
          SignedBroadcast sealed =
              signing.seal(
                  new SignedBroadcast(
                      wanted.id(),
                      work.signedName(),
                      handle == null ? work.ownMember() : handle.joined().name(),
                      calls.client().self().pubkey(),
                      calls.client().self().now(),
                      wanted.urgent(),
                      wanted.pin(),
                      wanted.cap(),
                      wanted.text(),
                      Attachment.toText(files),
                      ""));
          Relay.Call call =
              Relay.Call.post(
                  calls.ownPath("broadcasts"), Attachment.putIds(sealed.toJson(), files));
          SignedBroadcasts.Opened stored =
              signing.open(calls.call(call, SignedBroadcast.Stored.class));
          if (!stored.saysTheSameAs(sealed, wanted.text(), files)) {
            throw ErrorCode.NAME_TAKEN.because(
                "Another broadcast already has the id " + wanted.id() + ". Give each its own.");
          }
          return Broadcast.of(stored);
        });
  }

  private List<Broadcast> read(
      boolean pinned,
      BiPredicate<SignedBroadcasts, SignedBroadcast.Stored> mayPass,
      Predicate<Broadcast> test,
      int limit) {
    List<Broadcast> found = new ArrayList<>();
    if (limit > 0) {
      SignedBroadcasts.readPages(
          call -> calls.call(call, SignedBroadcast.Page.class),
          calls.project(),
          pinned,
          page -> {
            SignedBroadcasts signing = opening();
            signing.openAll(page.stream().filter(it -> mayPass.test(signing, it)).toList()).stream()
                .map(Broadcast::of)
                .filter(test)
                .limit(limit - found.size())
                .forEach(found::add);
            return found.size() < limit;
          });
    }
    Collections.reverse(found);
    return found;
  }

  private SignedBroadcast.Progress progress(String id) {
    SignedBroadcast.Progress progress =
        calls.call(
            Relay.Call.get(calls.projectPath() + "/broadcasts/" + checked(id)),
            SignedBroadcast.Progress.class);
    if (!progress.stored().broadcast().id().startsWith(checked(id))) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker answered with another broadcast than was asked for.");
    }
    return progress;
  }

  private SignedBroadcasts opening() {
    return new SignedBroadcasts(calls.opening());
  }

  private static String checked(String id) {
    String folded = Naming.fold(id);
    if (!folded.matches("[0-9a-f]{1,32}")) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "A broadcast's id is 32 hex digits, or the first of them. `rollcall board` lists them.");
    }
    return folded;
  }
}
