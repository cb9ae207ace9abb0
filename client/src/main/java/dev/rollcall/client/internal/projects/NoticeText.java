package dev.rollcall.client.internal.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts the broker's facts into words. Whatever others wrote is marked as theirs. */
final class NoticeText {
  private static final int OFFER_CHARACTERS = 500;

  private NoticeText() {}

  static String of(News.Notice notice) {
    WorkRequest request = notice.request();
    if (request != null && notice.type().equals("request_stuck")) {
      return ofBeingStuck(request, notice.detail());
    }
    String words = request == null ? aboutTheAgent(notice) : about(request, notice);
    if (request != null) {
      words = filesOf(request, notice) + words;
    }
    return notice.detail() == null ? words : words + quoted(notice.detail());
  }

  static String ofLoss(String request, String reminder) {
    return "The broker no longer has your request "
        + request
        + ", "
        + Json.string(reminder)
        + ", so no result will come. It was probably restored from a backup. Post it again if it is still needed.";
  }

  static String ofFormerSigner(WorkRequest request) {
    return "Your request %1$s has ended, but the member or device that %2$s it was removed since, so nothing of it is verified. Read it with `rollcall requests %1$s`, or post it again."
        .formatted(Text.shortId(request.id()), request.member() == null ? "posted" : "finished");
  }

  static String ofUnsignedResult(WorkRequest request) {
    return "Your request %1$s has ended with a result from before the project was sealed, which nobody signed. Read it with `rollcall requests %1$s`."
        .formatted(Text.shortId(request.id()));
  }

  static String ofReservations(String type, String detail, ProjectTexts texts) {
    ReservationPage.Told told = Json.parse(detail.getBytes(UTF_8), ReservationPage.Told.class);
    if (told.texts().isEmpty()) {
      return "Your reservations ended when the project was sealed. Reserve again where you still work.";
    }
    String agent = ProjectNames.agent(told.agent());
    int left = told.count() - told.texts().size();
    String patterns =
        told.texts().stream()
                .map(text -> HeldReservation.Content.open(texts, agent, text).pattern())
                .map(pattern -> Text.visibleJson(Json.string(Text.excerpt(pattern, 200))))
                .collect(Collectors.joining(", "))
            + (left > 0 ? " and " + left + " more" : "");
    return type.equals(ReservationPage.RAN_OUT)
        ? "Your reservation of " + patterns + " ran out. Reserve again if you still work there."
        : agent
            + " was told of your reservation, and went on to edit "
            + patterns
            + ". If that clashes with your work, write to "
            + agent
            + ".";
  }

  private static String about(WorkRequest request, News.Notice notice) {
    if (notice.type().equals(News.Notice.OFFER)) {
      return "Request %s for %s is open, and the first to claim it gets it. %s asks:%s"
          .formatted(
              request.id(),
              request.target(),
              ProjectNames.shown(request.from()),
              quoted(Text.excerpt(request.text(), OFFER_CHARACTERS)));
    }
    if (notice.type().equals(Event.HOLDER_SILENT)) {
      return "%s has gone silent while it holds your request %s, %s. It may come back; if not, its claim lapses within 30 minutes. To take the request back now, run `rollcall reassign %s`."
          .formatted(
              ProjectNames.agent(Objects.requireNonNull(notice.actor())),
              Text.shortId(request.id()),
              Json.string(request.title()),
              Text.shortId(request.id()));
    }
    String actor = notice.actor() == null ? "Someone" : ProjectNames.shown(notice.actor());
    String named = request.id() + ", " + Json.string(request.title()) + ".";
    String now = " It is now " + request.state();
    return switch (notice.type()) {
      case "request_released" ->
          // The broker also releases what a crashed or removed agent held.
          actor
              + (notice.detail() == null
                  ? " no longer holds your request "
                  : " released your request ")
              + named
              + now
              + "."
              + (notice.detail() == null ? "" : " The reason, in that agent's words:");
      case "claim_lapsed" -> actor + " let a claim lapse on your request " + named + now + ".";
      case "request_reassigned" ->
          actor
              + " reassigned the request "
              + named
              + now
              + ", for "
              + ProjectNames.shown(request.target())
              + ". Any earlier claim on it has ended: if that was yours, stop work on it.";
      default -> ofItsEnd(request, notice, actor, named);
    };
  }

  /** Said first, since a reader may be given only the start of a long result. */
  private static String filesOf(WorkRequest request, News.Notice notice) {
    boolean offered = notice.type().equals(News.Notice.OFFER);
    List<Attachment> files =
        (offered ? request.attachments() : request.resultAttachments()).files();
    return files.isEmpty() ? "" : Transfers.howToFetch(files, request.id()) + ".\n";
  }

  private static String ofBeingStuck(WorkRequest request, @Nullable String behind) {
    return "Your request %s, %s, was left blocked: %s, which it comes after, failed, expired or was cancelled. Reassign that one if it can be, or cancel this one."
        .formatted(request.id(), Json.string(request.title()), Objects.toString(behind, "another"));
  }

  private static String ofItsEnd(
      WorkRequest request, News.Notice notice, String actor, String named) {
    boolean byNobody = notice.actor() == null;
    String lead =
        switch (notice.type()) {
          case "request_done" -> actor + " completed your request";
          case "request_failed" ->
              byNobody
                  ? "The swarm's controller gave up your request"
                  : actor + " failed at your request";
          case "request_expired" -> "Time ran out, and nobody finished your request";
          case "request_cancelled" ->
              notice.reason() == Wake.RESULT
                  ? actor + " cancelled your request"
                  : byNobody
                      ? "Its author was removed from the project, so stop work on the cancelled request"
                      : actor + " cancelled a request that you held, so stop work on";
          default -> unknown(notice) + " It concerns the request";
        };

    String result =
        request.result() == null
            ? byNobody && notice.type().equals("request_failed")
                ? " Three seats crashed or hung while holding it."
                : ""
            : (byNobody ? " Its reason:" : " Its result, in that agent's words:")
                + quoted(request.result());
    return lead + " " + named + result;
  }

  private static String aboutTheAgent(News.Notice notice) {
    return switch (notice.type()) {
      case News.Notice.MORE_OFFERS ->
          "More requests are open to you than are shown here. `rollcall requests --state open` lists them.";
      case "swarm_nudge" ->
          "The swarm's controller finds you idle. Finish or release what you hold, claim an open request, or declare what you wait for. With nothing to do, end your turn.";
      case "swarm_stale_nudge" ->
          "The swarm's controller has heard nothing from you. If you are working, go on. If not, finish or release what you hold, and end your turn.";
      case "swarm_dispatch" ->
          "The swarm's controller wakes you as its dispatcher. Members have reported a bottleneck, in their own words.";
      default -> unknown(notice);
    };
  }

  private static String unknown(News.Notice notice) {
    return "The broker reports "
        + Json.string(Text.excerpt(notice.type(), 40).replaceAll("\\W", "_"))
        + ", which this release does not know.";
  }

  /** Marks every line, so that no agent's words can pass for Rollcall's. */
  private static String quoted(String words) {
    return ("\n" + words).replaceAll("\\R", "\n> ");
  }
}
