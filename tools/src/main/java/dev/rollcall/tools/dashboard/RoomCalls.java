package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** What the page asks about a project's broadcasts and reservations. */
record RoomCalls(Projects projects) {
  private static final int SHOWN_CHARS = 600;

  /** The pins and then the others, each with the latest first. */
  record Told(List<Shown> shown, boolean more) {}

  record Shown(
      @JsonUnwrapped @JsonIgnoreProperties("text") Broadcast broadcast,
      String text,
      boolean shortened) {}

  Map<String, PageCall> all() {
    return Map.of(
        "project/broadcasts",
        this::broadcasts,
        "project/broadcast",
        this::broadcast,
        "project/unpin",
        request -> Map.of("id", board(request).broadcasts().unpin(Json.text(request, "id"))),
        "project/reservations",
        request ->
            Selection.of(
                board(request).reservations().list(),
                request,
                held -> held.edit() ? "edited" : "reserved",
                held -> String.join(" ", held.agent(), held.pattern(), held.reason())));
  }

  private Told broadcasts(JsonNode request) {
    Board board = board(request);
    Predicate<String> search = Selection.search(request);
    Predicate<Broadcast> found = one -> search.test(Naming.fold(one.from() + " " + one.text()));
    int limit = Selection.limit(request);
    Set<String> whole = Selection.texts(request.path("whole"));
    List<Broadcast> all = new ArrayList<>(board.broadcasts().latest(found, limit));
    boolean more = all.size() == limit;
    board.broadcasts().pins().stream().filter(found).forEach(all::add);
    Collections.reverse(all);
    return new Told(all.stream().map(one -> show(one, whole.contains(one.id()))).toList(), more);
  }

  private static Shown show(Broadcast broadcast, boolean whole) {
    String text = whole ? broadcast.text() : Text.excerpt(broadcast.text(), SHOWN_CHARS);
    return new Shown(broadcast, text, !text.equals(broadcast.text()));
  }

  private Broadcast broadcast(JsonNode request) {
    return board(request)
        .broadcasts()
        .post(
            NewBroadcast.of(Json.text(request, "text"))
                .withId(Json.text(request, "id"))
                .withPin(request.path("pin").asBoolean())
                .withUrgent(request.path("urgent").asBoolean()));
  }

  private Board board(JsonNode request) {
    return projects.named(Json.text(request, "project")).board();
  }
}
