package dev.rollcall.protocol.projects;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A glob as an automaton over a path's UTF-8 bytes, which is what Git matches. Nothing backtracks:
 * comparing two takes at most the product of their lengths.
 */
final class Glob {
  /** One byte of a set, or any number of them. An optional one may skip itself and the next two. */
  private record Step(BitSet bytes, boolean repeats, boolean optional) {}

  /** What a path's last name is so far. Only a proper one may end, or be followed by a slash. */
  private enum Name {
    EMPTY,
    DOT,
    TWO_DOTS,
    PROPER
  }

  private record State(int mine, int theirs, Name name) {}

  private static final List<Step> BYTES =
      IntStream.range(0, 256).mapToObj(b -> new Step(range(b, b), false, false)).toList();
  private static final Step ONE = new Step(withoutSlash(range(1, 255)), false, false);
  private static final Step STAR = new Step(ONE.bytes(), true, false);
  private static final Step TWO_STARS = new Step(range(1, 255), true, false);
  private static final Step MAYBE = new Step(new BitSet(), true, true);

  /** Each pair of characters is a range. */
  private static final Map<String, String> CLASSES =
      Map.ofEntries(
          Map.entry("alnum", "09AZaz"),
          Map.entry("alpha", "AZaz"),
          Map.entry("blank", "\t\t  "),
          Map.entry("cntrl", "\1\37\177\177"),
          Map.entry("digit", "09"),
          Map.entry("graph", "!~"),
          Map.entry("lower", "az"),
          Map.entry("print", " ~"),
          Map.entry("punct", "!/:@[`{~"),
          Map.entry("space", "\t\n\r\r  "),
          Map.entry("upper", "AZ"),
          Map.entry("xdigit", "09AFaf"));

  private final List<Step> steps = new ArrayList<>();

  private Glob() {}

  /** Matches that path, or all that is under it if it ends in a slash. */
  static Glob literal(String path) {
    Glob glob = new Glob();
    bytesOf(path).chars().forEach(b -> glob.steps.add(BYTES.get(b)));
    return glob.withContents(path);
  }

  /** Empty if it is malformed, as with a bracket that is never closed. */
  static Optional<Glob> parse(String pattern) {
    Glob glob = new Glob();
    String text = bytesOf(pattern);
    int at = 0;
    while (at >= 0 && at < text.length()) {
      at = glob.read(text, at);
    }
    return at < 0 ? Optional.empty() : Optional.of(glob.withContents(pattern));
  }

  /** Where the first character is that may not stand for itself, or else the length. */
  static int firstSpecial(String pattern) {
    int at = 0;
    while (at < pattern.length() && "*?[\\".indexOf(pattern.charAt(at)) < 0) {
      at++;
    }
    return at;
  }

  /** Whether some path matches both. */
  boolean overlaps(Glob other) {
    Map<Name, BitSet> visited = new EnumMap<>(Name.class);
    Deque<State> open = new ArrayDeque<>(List.of(new State(0, 0, Name.EMPTY)));
    while (!open.isEmpty()) {
      State state = open.pop();
      BitSet seen = visited.computeIfAbsent(state.name(), first -> new BitSet());
      int number = state.mine() * (other.steps.size() + 1) + state.theirs();
      if (!seen.get(number)) {
        seen.set(number);
        Step mine = stepAt(state.mine());
        Step theirs = other.stepAt(state.theirs());
        if (mine == null && theirs == null && state.name() == Name.PROPER) {
          return true;
        }
        skip(state, mine, 1, 0, open);
        skip(state, theirs, 0, 1, open);
        if (mine != null && theirs != null && mine.bytes().intersects(theirs.bytes())) {
          takeAByte(state, mine, theirs, open);
        }
      }
    }
    return false;
  }

  private @Nullable Step stepAt(int index) {
    return index < steps.size() ? steps.get(index) : null;
  }

  private static void skip(
      State from, @Nullable Step step, int mine, int theirs, Deque<State> open) {
    if (step != null && step.repeats()) {
      open.push(new State(from.mine() + mine, from.theirs() + theirs, from.name()));
      if (step.optional()) {
        open.push(new State(from.mine() + 3 * mine, from.theirs() + 3 * theirs, from.name()));
      }
    }
  }

  private static void takeAByte(State from, Step mine, Step theirs, Deque<State> open) {
    BitSet both = (BitSet) mine.bytes().clone();
    both.and(theirs.bytes());
    int myNext = from.mine() + (mine.repeats() ? 0 : 1);
    int theirNext = from.theirs() + (theirs.repeats() ? 0 : 1);
    if (both.get('/') && from.name() == Name.PROPER) {
      open.push(new State(myNext, theirNext, Name.EMPTY));
    }
    if (both.get('.')) {
      Name dotted =
          switch (from.name()) {
            case EMPTY -> Name.DOT;
            case DOT -> Name.TWO_DOTS;
            default -> Name.PROPER;
          };
      open.push(new State(myNext, theirNext, dotted));
    }
    both.clear('/');
    both.clear('.');
    if (!both.isEmpty()) {
      open.push(new State(myNext, theirNext, Name.PROPER));
    }
  }

  /** Adds what begins here, and returns where the next begins, or -1 if it is malformed. */
  private int read(String text, int at) {
    char first = text.charAt(at);
    if (first == '*') {
      return readStars(text, at);
    }
    if (first == '[') {
      return readSet(text, at + 1);
    }
    int last = first == '\\' ? at + 1 : at;
    if (last == text.length()) {
      return -1;
    }
    steps.add(first == '?' ? ONE : BYTES.get(text.charAt(last)));
    return last + 1;
  }

  private int readStars(String text, int at) {
    int end = at;
    while (text.startsWith("*", end)) {
      end++;
    }
    // Git compares the plain start apart, so the first wildcard too is as if it began a name.
    boolean crosses = end - at > 1 && (at == firstSpecial(text) || text.charAt(at - 1) == '/');
    if (crosses && text.startsWith("/", end)) {
      steps.addAll(List.of(MAYBE, TWO_STARS, BYTES.get('/')));
      return end + 1;
    }
    steps.add(crosses && (end == text.length() || text.startsWith("\\/", end)) ? TWO_STARS : STAR);
    return end;
  }

  private int readSet(String text, int start) {
    boolean negated = text.startsWith("!", start) || text.startsWith("^", start);
    int first = negated ? start + 1 : start;
    BitSet set = new BitSet();
    int low = -1;
    int at = first;
    while (at == first || !text.startsWith("]", at)) {
      int close = text.indexOf(']', at + 1);
      if (close < 0) {
        return -1;
      }
      if (text.startsWith("[:", at) && close > at + 2 && text.charAt(close - 1) == ':') {
        String ranges = CLASSES.get(text.substring(at + 2, close - 1));
        if (ranges == null) {
          return -1;
        }
        for (int i = 0; i < ranges.length(); i += 2) {
          set.or(range(ranges.charAt(i), ranges.charAt(i + 1)));
        }
        low = -1;
        at = close + 1;
      } else {
        boolean endsRange = text.charAt(at) == '-' && low >= 0 && close > at + 1;
        at += endsRange ? 1 : 0;
        at += text.charAt(at) == '\\' ? 1 : 0;
        char member = text.charAt(at++);
        set.or(range(endsRange ? low : member, member));
        low = endsRange ? -1 : member;
      }
    }
    if (negated) {
      set.flip(1, 256);
    }
    steps.add(new Step(withoutSlash(set), false, false));
    return at + 1;
  }

  private Glob withContents(String text) {
    if (text.endsWith("/")) {
      steps.add(TWO_STARS);
    }
    return this;
  }

  /** One character for each byte. */
  private static String bytesOf(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private static BitSet range(int first, int last) {
    BitSet set = new BitSet();
    set.set(first, Math.max(first, last + 1));
    return set;
  }

  private static BitSet withoutSlash(BitSet set) {
    set.clear('/');
    return set;
  }
}
