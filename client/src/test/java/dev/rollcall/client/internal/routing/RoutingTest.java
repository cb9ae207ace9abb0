package dev.rollcall.client.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Presence;
import dev.rollcall.client.Session;
import dev.rollcall.protocol.RollcallException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutingTest {
  private static final String UUID_TEXT = "0b0e6f1c-52b4-4f0c-9d0a-6c1f0f6f2a11";

  /**
   * Listed sessions are written {@code id:seconds}; a remembered one that said goodbye, {@code
   * id!}.
   */
  @ParameterizedTest(name = "rule {0}: {6}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1  | web:1           | web  | false | typo |      | typo unlisted web
          1  | api:1 web:2     |      | false | web  | api  | web live null
          2  | api:1 api2:1    |      | false |      | api  | api live null
          2  | api:1 web:200   | api  | false |      | w    | web away api
          2  | api:1 apt:1     |      | false |      | ap   | AMBIGUOUS_SESSION api apt
          2  | web:1           | api  | false |      | api  | api unlisted web
          2  | web:1           | api  | false |      | ap   | NO_SESSION web
          2  | web:1           |      | false |      | person | person unknown null
          3  | web:1           | dashboard | false | |      | dashboard unknown null
          3  | web:1 api:90    | api  | false |      |      | api away web
          3  | web:1 api:86400 | api! | false |      |      | api stale web
          4  | web:1           | api  | true  |      |      | api unlisted web
          5  | web:1           | api! | true  |      |      | web live null
          5  | web:89 db:90    | api  | false |      |      | web live null
          6  | a:1 b:2 c:90    | api  | false |      |      | AMBIGUOUS_SESSION a b
          7  | db:86399        | api  | false |      |      | db away null
          8  | a:90 b:100000   |      | false |      |      | AMBIGUOUS_SESSION a b
          9  | ''              | api! | false |      |      | api unlisted null
          10 | ''              |      | true  |      |      | NO_SESSION
          """)
  void theFirstRuleThatAppliesDecides(
      int rule,
      String listed,
      String remembered,
      boolean refilling,
      String exact,
      String wanted,
      String expected) {
    assertThat(outcome(routing(listed, remembered, refilling), exact, wanted))
        .as("rule %d", rule)
        .isEqualTo(expected);
  }

  @Test
  void aUuidGoesByItsShortestOwnStartAndASessionByItsFolder() {
    String twin = "0b0e6f1c-5fff-4f0c-9d0a-6c1f0f6f2a11";
    Session api = new Session(UUID_TEXT, Presence.LIVE, 1, "/src/api", "", "", null, null, false);
    List<Session> listed = List.of(api, session(twin + ":1"), session("w10:1"));
    Routing routing = new Routing("bob", listed, Optional.empty(), false);

    assertThat(api.shortId(List.of(api))).isEqualTo("0b0e6f1c");
    for (Session session : listed) {
      assertThat(routing.choose(session.shortId(listed), null).sessionId())
          .isEqualTo(session.sessionId());
    }
    assertThat(outcome(routing, "0b0e6f1c", null)).startsWith("AMBIGUOUS_SESSION");
    assertThat(outcome(routing, "w1", null)).startsWith("w1 unlisted");
    assertThat(outcome(routing, null, "api")).startsWith(UUID_TEXT);
    assertThat(outcome(routing, "api", null)).startsWith("api unlisted");
  }

  @Test
  void anUnlistedSessionIsTakenIfItIsAWholeUuid() {
    assertThat(outcome(routing("", null, false), null, UUID_TEXT))
        .isEqualTo(UUID_TEXT + " unlisted null");
    assertThat(outcome(routing("", null, false), null, UUID_TEXT.substring(0, 35)))
        .isEqualTo("NO_SESSION");
  }

  @ParameterizedTest
  @CsvSource({
    "89999,LIVE",
    "90000,AWAY",
    "86399999,AWAY",
    "86400000,STALE",
    "259199999,STALE",
    "259200000,UNLISTED"
  })
  void presenceTurnsExactlyAtItsEdges(long ageMs, Presence expected) {
    assertThat(Presence.after(ageMs)).isEqualTo(expected);
  }

  private static Routing routing(String listed, String remembered, boolean refilling) {
    List<Session> sessions =
        Stream.of(listed.split(" "))
            .filter(entry -> !entry.isEmpty())
            .map(RoutingTest::session)
            .toList();
    return new Routing(
        "bob",
        sessions,
        Optional.ofNullable(remembered)
            .map(id -> new Routing.Remembered(id.replace("!", ""), id.endsWith("!"))),
        refilling);
  }

  private static Session session(String entry) {
    long ageMs = 1000 * Long.parseLong(entry.split(":")[1]);
    return new Session(
        entry.split(":")[0],
        ageMs < 90_000 ? Presence.LIVE : Presence.AWAY,
        ageMs,
        "",
        "",
        "",
        null,
        null,
        false);
  }

  private static String outcome(Routing routing, String exact, String wanted) {
    try {
      Routing.Route route = routing.choose(exact, wanted);
      return route.sessionId() + " " + route.presence() + " " + route.liveSibling();
    } catch (RollcallException e) {
      List<?> candidates = (List<?>) e.extras().get("candidates");
      return e.code()
          + candidates.stream()
              .map(session -> " " + ((Session) session).sessionId())
              .collect(Collectors.joining());
    }
  }
}
