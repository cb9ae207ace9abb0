package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.Objects;
import java.util.Optional;

/** Decides which of the broker's notices an agent is told of, by what members have signed. */
record VerifiedNotices(SignedWork work, Members members, SavedHandle handle) {
  /**
   * Empty for what the broker cannot prove. No agent is woken for that, and it holds nothing up.
   */
  Optional<String> textOf(News.Notice notice) {
    Envelope.requireId(notice.id());
    if (notice.type().equals(ReservationPage.RAN_OUT)
        || notice.type().equals(ReservationPage.OVERRIDDEN)) {
      return Optional.ofNullable(notice.detail())
          .map(told -> NoticeText.ofReservations(notice.type(), told, work.texts()));
    }
    WorkRequest stored = notice.request();
    if (notice.type().equals(Event.HOLDER_SILENT)
        && (stored == null
            || stored.state() != WorkRequest.State.CLAIMED
            || !Objects.equals(stored.holder(), notice.actor()))) {
      return Optional.empty();
    }
    WorkRequest request = stored == null ? null : work.open(stored);
    if (stored != null && request != null && !mayTell(notice, request)) {
      if (request.member() == null && stored.member() != null && !work.texts().pin().isSealed()) {
        members.tellOfChange(
            handle.joined().address(), handle.project(), stored.member(), stored.pubkey());
      }
      // Its author must not wait for ever, and is shown none of the words.
      if (notice.reason() == Wake.RESULT && lostItsSigner(request)) {
        return Optional.of(NoticeText.ofFormerSigner(request));
      }
      return notice.reason() == Wake.RESULT && endedUnsignedWhileReadable(request)
          ? Optional.of(NoticeText.ofUnsignedResult(request))
          : Optional.empty();
    }
    String detail = detailOf(notice).orElse(null);
    return Optional.of(
        NoticeText.of(
            new News.Notice(
                notice.id(), notice.type(), notice.reason(), notice.actor(), request, detail)));
  }

  /** Whether an agent may be woken for a notice, whose request {@link SignedWork#open} gave. */
  private boolean mayTell(News.Notice notice, WorkRequest request) {
    if (notice.reason() == Wake.REQUEST || notice.type().equals(News.Notice.OFFER)) {
      return work.mayTake(request);
    }
    if (!work.texts().pin().isSealed()) {
      return true;
    }
    boolean verified =
        request.resultMember() != null && notice.type().equals("request_" + request.state());
    return switch (notice.type()) {
      case "request_done" -> verified && request.member() != null;
      case "request_failed" ->
          (verified || (notice.actor() == null && request.result() == null))
              && request.member() != null;
      // A holder must hear of it even if its author has gone.
      case "request_cancelled" -> request.result() == null;
      // These tell no result, and are still true once there is one.
      case "request_released", "claim_lapsed", "request_stuck", "request_reassigned" ->
          request.member() != null;
      default -> request.result() == null && request.member() != null;
    };
  }

  /**
   * Whether a finished request would be verified, had its author's or worker's key not gone since.
   */
  private boolean lostItsSigner(WorkRequest request) {
    Pubkey worker = request.resultSig() == null ? null : request.resultBy();
    return worker != null
        && (isFormer(worker) || isFormer(request.pubkey()))
        && (request.resultMember() != null || isFormer(worker))
        && (request.member() != null || isFormer(request.pubkey()));
  }

  /** A readable project takes unsigned results, and 0.1.0 gave no others. */
  private boolean endedUnsignedWhileReadable(WorkRequest request) {
    return request.state().isFinal()
        && request.resultSig() == null
        && request.member() != null
        && request.ts() <= work.storedLog().readableUntil() + Limits.CLOCK_SKEW_MS;
  }

  private boolean isFormer(Pubkey device) {
    Identities identities = work.logs().identities();
    return identities.isRevoked(device)
        || work.storedLog().hasRemoved(identities.identityOf(device));
  }

  /** The words that come with a notice, if they open. */
  private Optional<String> detailOf(News.Notice notice) {
    String detail = notice.detail();
    WorkRequest request = notice.request();
    if (detail == null || request == null) {
      return Optional.ofNullable(detail)
          .flatMap(it -> work.texts().tryOpen("notice/" + notice.type(), it));
    }
    return notice.type().equals("request_stuck")
        ? Optional.of(detail).filter(request.after()::contains)
        : work.texts().tryOpen(SignedWork.ofReason(request.id()), detail);
  }
}
