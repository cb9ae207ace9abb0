package dev.rollcall.broker.internal.access;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Line.Purpose;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** The rules for which tokens end together. They return the changed tokens, and change nothing. */
final class TokenTree {
  private final List<Token> tokens;
  private final Map<String, List<Token>> children = new HashMap<>();

  /** The tokens must include all that were made under any of them. */
  TokenTree(List<Token> tokens) {
    this.tokens = tokens;
    for (Token token : tokens) {
      String parent = token.origin().parent();
      if (parent != null) {
        children.computeIfAbsent(parent, id -> new ArrayList<>()).add(token);
      }
    }
  }

  /** Those that the test picks, and all that were made under them. */
  List<Token> from(Predicate<Token> top) {
    return walk(tokens.stream().filter(top).toList(), token -> true);
  }

  /** Ends tokens and all below them. One that is kept takes the place of the one that was ended. */
  List<Token> end(List<Token> ending, Predicate<Token> kept) {
    Map<String, Token> changed = new LinkedHashMap<>();
    Set<Token> tops = new LinkedHashSet<>(ending);
    tops.removeAll(walk(ending.stream().flatMap(top -> below(top).stream()).toList(), all -> true));
    for (Token top : tops) {
      for (Token token : walk(List.of(top), kept.negate())) {
        if (kept.test(token)) {
          lift(token, top.origin()).forEach(lifted -> changed.put(lifted.id(), lifted));
        } else if (token.state() != Token.State.ENDED) {
          changed.put(token.id(), token.in(Token.State.ENDED));
        }
      }
    }
    return List.copyOf(changed.values());
  }

  /**
   * Ends the tokens of revoked devices, their unused invites, and the device tokens that they made
   * for keys outside the log, with what those made in turn. People whom they let in stay.
   */
  List<Token> endWith(List<Pubkey> revoked, DeviceLog log) {
    Set<Pubkey> fallen = new HashSet<>(revoked);
    Set<Token> made = new LinkedHashSet<>();
    boolean grew = true;
    while (grew) {
      grew = false;
      for (Token token : tokens) {
        if (fallen.contains(token.origin().maker()) && !outlivesItsMaker(token, log)) {
          made.add(token);
          grew |= token.holder() != null && fallen.add(token.holder());
        }
      }
    }
    return tokens.stream()
        .filter(token -> token.state() == Token.State.OPEN)
        .filter(token -> made.contains(token) || isHeldBy(token, revoked))
        .map(
            token ->
                token.in(
                    token.isGrant() && !made.contains(token)
                        ? Token.State.DEVICE_REVOKED
                        : Token.State.ENDED))
        .toList();
  }

  private static boolean isHeldBy(Token token, List<Pubkey> keys) {
    return token.holder() != null && keys.contains(token.holder());
  }

  private static boolean outlivesItsMaker(Token token, DeviceLog log) {
    Pubkey holder = token.holder();
    if (token.isGrant()) {
      return holder != null || token.purpose() == Purpose.BOT;
    }
    return (holder != null && log.stands(holder))
        || (token.purpose() == Purpose.RECOVERY && log.holders().containsKey(token.key()));
  }

  /** One that comes to the top of what the operator made is an account of its own. */
  private List<Token> lift(Token kept, Token.Origin place) {
    if (place.parent() != null || place.shared() != null) {
      return List.of(kept.from(place));
    }
    return walk(List.of(kept), all -> true).stream()
        .map(each -> each.from((each.equals(kept) ? place : each.origin()).countingFor(kept.id())))
        .toList();
  }

  private List<Token> walk(List<Token> tops, Predicate<Token> goesBelow) {
    Set<Token> reached = new LinkedHashSet<>();
    Deque<Token> next = new ArrayDeque<>(tops);
    while (!next.isEmpty()) {
      Token token = next.remove();
      if (reached.add(token) && goesBelow.test(token)) {
        next.addAll(below(token));
      }
    }
    return List.copyOf(reached);
  }

  private List<Token> below(Token token) {
    return children.getOrDefault(token.id(), List.of());
  }
}
