package dev.rollcall.client.internal.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.ReservationPage;
import java.util.Optional;
import java.util.stream.Collectors;

/** Words for what befell an agent's reservations. */
final class ReservationNotice {
  private ReservationNotice() {}

  static boolean is(News.Notice notice) {
    return notice.type().equals(ReservationPage.RAN_OUT)
        || notice.type().equals(ReservationPage.OVERRIDDEN);
  }

  /** Empty if its detail was dropped when the project was sealed. */
  static Optional<String> textOf(News.Notice notice, ProjectTexts texts) {
    if (notice.detail() == null) {
      return Optional.empty();
    }
    ReservationPage.Told told =
        Json.parse(notice.detail().getBytes(UTF_8), ReservationPage.Told.class);
    if (told.texts().isEmpty()) {
      return Optional.of(
          "Your reservations ended when the project was sealed. Reserve again where you still work.");
    }
    String agent = ProjectNames.agent(told.agent());
    int left = told.count() - told.texts().size();
    String patterns =
        told.texts().stream()
                .map(text -> HeldReservation.Content.open(texts, agent, text).pattern())
                .map(pattern -> Text.visibleJson(Json.string(Text.excerpt(pattern, 200))))
                .collect(Collectors.joining(", "))
            + (left > 0 ? " and " + left + " more" : "");
    return Optional.of(
        notice.type().equals(ReservationPage.RAN_OUT)
            ? "Your reservation of " + patterns + " ran out. Reserve again if you still work there."
            : agent
                + " was told of your reservation, and went on to edit "
                + patterns
                + ". If that clashes with your work, write to "
                + agent
                + ".");
  }
}
