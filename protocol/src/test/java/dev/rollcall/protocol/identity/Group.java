package dev.rollcall.protocol.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A log with all that was ever written beside it, as a relay that forgets nothing would have it.
 */
final class Group<L extends Log> {
  final List<Entry> entries = new ArrayList<>();
  final List<Wrap> wraps = new ArrayList<>();
  final Map<Pubkey, GroupKey> secrets = new HashMap<>();
  long now = 1_800_000_000_000L;
  private final Supplier<L> empty;

  Group(Supplier<L> empty) {
    this.empty = empty;
  }

  /** As a reader finds it who checks every signature. */
  L log() {
    L log = empty.get();
    entries.forEach(entry -> log.apply(Entry.verify(entry.json())));
    return log;
  }

  /** Without checking signatures again. */
  L copy() {
    L log = empty.get();
    entries.forEach(log::apply);
    return log;
  }

  Entry write(Change change, Pubkey identity, SigningKey device) {
    Log.Written written = copy().write(change, identity, device, secrets, now);
    entries.add(written.entry());
    wraps.addAll(written.wraps());
    secrets.put(written.key().pubkey(), written.key());
    return written.entry();
  }

  /** What the holder of some keys can open, given every wrap. */
  Map<Pubkey, GroupKey> openedBy(SigningKey... keys) {
    return copy().keys().open(List.of(), wraps, List.of(keys));
  }

  boolean opensCurrent(SigningKey... keys) {
    Pubkey current = copy().keys().current();
    List<Wrap> ofCurrent = wraps.stream().filter(wrap -> wrap.key().equals(current)).toList();
    return copy().keys().open(List.of(), ofCurrent, List.of(keys)).containsKey(current);
  }

  static void assertRefused(ErrorCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(RollcallException.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
