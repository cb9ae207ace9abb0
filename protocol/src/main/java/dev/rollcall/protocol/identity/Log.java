package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What the entries of a log add up to: the chain, the keys and the invites here, and who belongs in
 * each kind. Brokers and clients apply the same rules.
 *
 * <p>Not thread-safe. After {@link #apply} or {@link #write} has thrown, it must be thrown away.
 */
public abstract class Log {
  /**
   * A new entry, with what must travel beside it.
   *
   * @param key the group's current key, which it may have made
   */
  public record Written(Entry entry, GroupKey key, List<Wrap> wraps) {}

  private final String name;
  private final List<String> hashes = new ArrayList<>();
  private final Generations keys;

  /** The entry that made each open invite. */
  private final Map<Pubkey, Entry> invites = new LinkedHashMap<>();

  private final Set<Pubkey> everInvited = new HashSet<>();
  private boolean keyExposed;
  private long latest;

  protected Log(String name) {
    this.name = name;
    this.keys = new Generations(name);
  }

  public String name() {
    return name;
  }

  public long length() {
    return hashes.size();
  }

  public boolean isEmpty() {
    return hashes.isEmpty();
  }

  public Head head() {
    return at(length());
  }

  public Head at(long seq) {
    return new Head(seq, hashes.get((int) seq - 1));
  }

  public boolean holds(Head head) {
    return head.seq() <= length() && at(head.seq()).equals(head);
  }

  public Generations keys() {
    return keys;
  }

  /** Whether someone who no longer belongs knows the current key. */
  public boolean isKeyExposed() {
    return keyExposed;
  }

  /** Takes the next entry, or throws if it breaks a rule. */
  public final void apply(Entry entry) {
    String prev = Json.optionalText(entry.json(), "prev");
    require(
        entry.log().equals(name)
            && entry.seq() == length() + 1
            && (isEmpty() ? prev == null : head().hash().equals(prev)),
        "It does not continue the log.");
    require(isEmpty() == entry.op().equals("start"), "A log has one start, at its beginning.");
    require(entry.ts() >= latest, "It is dated before the one that it follows.");
    boolean newKey = entry.json().has("key");
    require(newKey || !(isEmpty() || entry.op().equals("rotate")), "It needs a new key.");
    change(entry);
    if (newKey) {
      keys.add(entry);
      for (Pubkey closed : entry.keys("closed")) {
        require(openInvite(closed).json().has("expires"), "A recovery invite cannot be closed.");
        invites.remove(closed);
      }
      keyExposed = !belongs(entry.identity(), entry.by());
    }
    hashes.add(entry.head().hash());
    latest = entry.ts();
  }

  /**
   * Signs a change, applies it, and wraps the key for whoever now needs it.
   *
   * @param held this log's secrets; without the current one, the change makes a new key
   */
  public final Written write(
      Change change, Pubkey identity, SigningKey device, Map<Pubkey, GroupKey> held, long now) {
    ObjectNode json = change.fields().deepCopy();
    json.put("log", name).put("seq", length() + 1).put("ts", Math.max(now, latest));
    json.put("identity", identity.toString()).put("by", device.pubkey().toString());
    Json.putIfPresent(json, "prev", isEmpty() ? null : head().hash());
    GroupKey key = change.newKey() || isEmpty() ? null : held.get(keys.current());
    Set<Pubkey> served = key == null ? Set.of() : holders().keySet();
    if (key == null) {
      key = GroupKey.generate();
      json.put("key", key.pubkey().toString()).put("earlier", keys.link(key, held));
    }
    Entry entry = Entry.sign(json, device, change.invite());
    apply(entry);
    return new Written(entry, key, wrap(key, holder -> !served.contains(holder)));
  }

  /** Wraps of a key for some of its holders. */
  public final List<Wrap> wrap(GroupKey key, Predicate<Pubkey> which) {
    return holders().entrySet().parallelStream()
        .filter(holder -> which.test(holder.getKey()))
        .map(holder -> Wrap.of(name, key, holder.getKey(), holder.getValue()))
        .toList();
  }

  /** Who is given the key, each with the public key that it is sealed to. */
  public final Map<Pubkey, Pubkey> holders() {
    Map<Pubkey, Pubkey> holders = new HashMap<>(belonging());
    invites.keySet().forEach(invite -> holders.put(invite, invite));
    return holders;
  }

  /** The entries that made the open invites. */
  public final Collection<Entry> invites() {
    return List.copyOf(invites.values());
  }

  /** Whether the log once had that invite open, and no longer has. */
  public final boolean hasClosed(Pubkey invite) {
    return everInvited.contains(invite) && !invites.containsKey(invite);
  }

  /** The entry that made an invite, if that can still be used. */
  public final Entry usableInvite(Pubkey invite, long now) {
    Entry made = openInvite(invite);
    if (now > expiryOf(made)) {
      throw ErrorCode.INVITE_EXPIRED.because("This invite has expired. Ask for a new one.");
    }
    return made;
  }

  /** When an invite ends; never for a recovery invite. */
  public static long expiryOf(Entry invite) {
    return Json.integer(invite.json(), "expires", Long.MAX_VALUE);
  }

  /**
   * The change with a new key, if one is due before anything more is sealed.
   *
   * @param ended which open invites must close although they have not expired
   */
  protected final Change withKeyIfDue(
      Change change, Map<Pubkey, GroupKey> held, long now, Predicate<Entry> ended) {
    List<Pubkey> closed =
        invites.values().stream()
            .filter(made -> now > expiryOf(made) || ended.test(made))
            .map(made -> made.key("to"))
            .filter(invite -> change.invite() == null || !change.invite().pubkey().equals(invite))
            .toList();
    if (!closed.isEmpty()) {
      return change.withKeys("closed", closed).withNewKey();
    }
    return isEmpty() || keyExposed || !keys.leadToAll(held) ? change.withNewKey() : change;
  }

  /** Whether a standing device, which acts for that identity, belongs to the group. */
  public abstract boolean belongs(Pubkey identity, Pubkey device);

  /** Applies what the entry says about who belongs. */
  protected abstract void change(Entry entry);

  /** Those who belong, each with the public key that their wraps are sealed to. */
  protected abstract Map<Pubkey, Pubkey> belonging();

  protected final void addInvite(Entry entry, int openAtMost) {
    Pubkey invite = entry.key("to").requireUsable();
    require(!belonging().containsKey(invite) && everInvited.add(invite), "That key is in use.");
    if (invites.size() >= openAtMost) {
      throw ErrorCode.RATE_LIMITED.because(
          "There are already " + openAtMost + " open invites. Wait until one is used or expires.");
    }
    invites.put(invite, entry);
  }

  /** Uses up the entry's invite, and returns the entry that made it. */
  protected final Entry useInvite(Entry entry) {
    Entry made = usableInvite(entry.key("invite"), entry.ts());
    invites.remove(entry.key("invite"));
    return made;
  }

  /** Closes invites. Their keys have seen the group's, so that is exposed if there were any. */
  protected final void closeInvites(Predicate<Entry> which) {
    keyExposed |= invites.values().removeIf(which);
  }

  /** Someone who knows the current key no longer belongs. */
  protected final void exposeKey() {
    keyExposed = true;
  }

  protected static void requireLifetime(Entry invite, long atMostMs) {
    require(
        Json.integer(invite.json(), "expires") - invite.ts() <= atMostMs,
        "The invite would last too long.");
  }

  protected static void require(boolean holds, String rule) {
    if (!holds) {
      throw ErrorCode.BAD_ENTRY.because("An entry breaks the rules of its log. " + rule);
    }
  }

  protected static RollcallException unknownOp() {
    return ErrorCode.BAD_ENTRY.because(
        "An entry does something that this Rollcall does not know. Upgrade it.");
  }

  private Entry openInvite(Pubkey invite) {
    Entry made = invites.get(invite);
    if (made != null) {
      return made;
    }
    throw everInvited.contains(invite)
        ? ErrorCode.INVITE_USED.because(
            "This invite was already used, was withdrawn, or has expired. Ask for a new one.")
        : ErrorCode.BAD_INVITE.because("The relay knows no such invite. Ask for a new one.");
  }
}
