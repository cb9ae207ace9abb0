package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The start of a long list, as the page narrows it by {@code words}, {@code state} and {@code
 * limit}.
 *
 * @param counts how many of those that hold the words are in each state
 */
record Selection<T>(Map<String, Integer> counts, List<T> shown, boolean more) {
  static final Pattern SPACE = Pattern.compile("(?U)\\s+");

  static <T> Selection<T> of(
      List<T> all, JsonNode request, Function<T, Object> stateOf, Function<T, String> textOf) {
    Predicate<String> search = search(request);
    String only = Json.optionalText(request, "state");
    Map<String, Integer> counts = new TreeMap<>();
    List<T> matching = new ArrayList<>();
    for (T item : all) {
      if (search.test(Naming.fold(textOf.apply(item)))) {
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

  /** Tests whether a folded text holds each of the request's words. */
  static Predicate<String> search(JsonNode request) {
    List<String> words = SPACE.splitAsStream(Naming.fold(request.path("words").asText())).toList();
    return text -> words.stream().allMatch(text::contains);
  }

  static Set<String> texts(JsonNode array) {
    return array
        .valueStream()
        .map(JsonNode::asText)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  static int limit(JsonNode request) {
    return Math.max(1, request.path("limit").asInt());
  }
}
