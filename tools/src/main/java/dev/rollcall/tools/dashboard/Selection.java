package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The start of a long list, as the page narrows it by {@code words}, {@code state} and {@code
 * limit}.
 *
 * @param counts how many of those that hold the words are in each state
 */
record Selection<T>(Map<String, Integer> counts, List<T> shown, boolean more) {
  static <T> Selection<T> of(
      List<T> all, JsonNode request, Function<T, Object> stateOf, Function<T, String> textOf) {
    String words = request.path("words").asText().toLowerCase(Locale.ROOT);
    List<String> wanted = List.of(words.split("\\s+"));
    String only = Json.optionalText(request, "state");
    Map<String, Integer> counts = new TreeMap<>();
    List<T> matching = new ArrayList<>();
    for (T item : all) {
      if (words.isBlank()
          || wanted.stream().allMatch(textOf.apply(item).toLowerCase(Locale.ROOT)::contains)) {
        String state = stateOf.apply(item).toString();
        counts.merge(state, 1, Integer::sum);
        if (only == null || only.equals(state)) {
          matching.add(item);
        }
      }
    }
    int shown = Math.min(limit(request), matching.size());
    return new Selection<>(counts, matching.subList(0, shown), shown < matching.size());
  }

  static int limit(JsonNode request) {
    return Math.max(1, request.path("limit").asInt());
  }
}
