package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** Signs and seals a project's broadcasts, and opens and checks them again. */
public record SignedBroadcasts(SignedWork work) {
  /**
   * One that a present member signed for this project.
   *
   * @param pinned only if its author pinned it
   */
  public record Opened(SignedBroadcast signed, String member, boolean pinned) {
    /** Whether it is the other one, or an earlier posting of it. */
    public boolean saysTheSameAs(SignedBroadcast other, String text, List<Attachment> files) {
      return signed.id().equals(other.id())
          && signed.text().equals(text)
          && signed.urgent() == other.urgent()
          && signed.pin() == other.pin()
          && Objects.equals(signed.cap(), other.cap())
          && Attachment.sameFiles(Attachment.listIn(signed.attachments()), files);
    }

    /** After that only a pin is still told, so that a broker cannot bring back old alarms. */
    boolean isRecent(long now) {
      return now <= signed.ts() + ProjectLimits.BROADCAST_KEPT_MS + Limits.CLOCK_SKEW_MS;
    }
  }

  public SignedBroadcast seal(SignedBroadcast unsigned) {
    return unsigned.signedBy(work.logs().self().key()).mapTexts(work.texts()::seal);
  }

  public Opened open(SignedBroadcast.Stored stored) {
    SignedBroadcast signed = verified(stored);
    boolean byTheMember = signed.from().startsWith("@");
    String member =
        work.memberWith(signed.pubkey())
            .map(Contacts.KnownMember::name)
            .filter(name -> !byTheMember || signed.from().equals(ProjectNames.memberTarget(name)))
            .orElseThrow(
                () ->
                    ErrorCode.BAD_SIGNATURE.because(
                        "That broadcast was not signed by a present member's device."));
    return new Opened(signed, member, signed.pin() && stored.pinned());
  }

  /** Its id, author and text, if that opens. Nothing is verified. */
  public String unverifiedWords(SignedBroadcast.Stored stored) {
    return Lenient.orEmpty(() -> stored.broadcast().mapTexts(work.texts()::open))
        .map(it -> String.join("\n", it.id(), it.from(), it.text()))
        .orElse("");
  }

  /** Leaves out those that {@link #open} refuses, so that one cannot hide the rest. */
  public List<Opened> openAll(List<SignedBroadcast.Stored> stored) {
    return Parallel.map(stored, this::tryOpen);
  }

  /** Hands over a project's pins, or else its other broadcasts, newest first, while it is asked. */
  public static void readPages(
      Function<Relay.Call, SignedBroadcast.Page> get,
      String project,
      boolean pinned,
      Predicate<List<SignedBroadcast.Stored>> wantsMore) {
    String path = "/api/projects/" + project + "/broadcasts?pinned=" + pinned;
    String before = "";
    while (true) {
      SignedBroadcast.Page page = get.apply(Relay.Call.get(path + before));
      List<SignedBroadcast.Stored> stored = page.broadcasts();
      if (stored.isEmpty() || !wantsMore.test(stored) || !page.more()) {
        return;
      }
      before = "&before=" + stored.get(stored.size() - 1).seq();
    }
  }

  /** The pins that {@link #open} refuses since their signer has gone, oldest first. */
  public List<SignedBroadcast> fallenPins(Relay relay) {
    List<SignedBroadcast> fallen = new ArrayList<>();
    readPages(
        call -> relay.call(call, SignedBroadcast.Page.class),
        work.texts().pin().name(),
        true,
        page -> {
          page.forEach(stored -> ifFallen(stored).ifPresent(pin -> fallen.add(0, pin)));
          return true;
        });
    return fallen;
  }

  Optional<Opened> tryOpen(SignedBroadcast.Stored stored) {
    return Lenient.orEmpty(() -> open(stored));
  }

  private Optional<SignedBroadcast> ifFallen(SignedBroadcast.Stored stored) {
    return Lenient.orEmpty(() -> verified(stored))
        .filter(signed -> signed.pin() && work.memberWith(signed.pubkey()).isEmpty());
  }

  /** Signed for this project, by whichever key. */
  private SignedBroadcast verified(SignedBroadcast.Stored stored) {
    SignedBroadcast signed = stored.broadcast().mapTexts(work.texts()::open);
    signed.verify();
    String from = signed.from();
    if (!work.texts().pin().signedNames(signed.ts()).contains(signed.project())
        || !(from.startsWith("@") || ProjectNames.agent(from).equals(from))) {
      throw ErrorCode.BAD_SIGNATURE.because("That broadcast was not signed for this project.");
    }
    return signed;
  }
}
