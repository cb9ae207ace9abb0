package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Identity;
import dev.rollcall.client.Pairing;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.PairRequests;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Asks to pair, and answers those who asked. */
public record Pairings(
    HomeFolder home,
    Self self,
    Store store,
    Contacts contacts,
    Directory directory,
    Sender sender,
    MailSync sync)
    implements Pairing {
  @Override
  public Sent request(String keyOrName, @Nullable String alias) {
    Pubkey key = home.peers().find(keyOrName).orElseGet(() -> listedAs(keyOrName));
    if (identityOf(key).equals(self.identity())) {
      throw ErrorCode.BAD_KEY.because(
          "That is this home's own key. Its sessions need no pairing: send to `self`.");
    }
    String name = alias == null ? null : Names.require(alias);
    return sender.sendToHomes(
        key,
        device -> true,
        new Content.PairRequest(home.name()),
        (sql, id) -> PairOffers.add(sql, id, name));
  }

  @Override
  public boolean awaitsAnswer() {
    return store.read(PairOffers::anyOpen);
  }

  @Override
  public List<Asked> asked() {
    // Each device gets a copy, and the answer of any one is the identity's.
    Map<Pubkey, Asked> latest = new LinkedHashMap<>();
    Map<Pubkey, Outbox.Entry> byDevice = new LinkedHashMap<>();
    store.read(PairOffers::all).forEach(sent -> byDevice.put(sent.to().pubkey(), sent));
    byDevice.keySet().removeIf(contacts.identities()::isRevoked);
    byDevice.forEach(
        (device, sent) ->
            latest.merge(
                identityOf(device),
                new Asked(identityOf(device), sent.ts(), sent.status(), sent.reason()),
                (one, other) -> one.status() == Status.REJECTED ? one : other));
    return latest.values().stream().sorted(Comparator.comparingLong(Asked::ts)).toList();
  }

  @Override
  public List<Request> requests() {
    return stored().stream()
        .map(asked -> new Request(asked.id(), identityOf(asked.key()), asked.name(), asked.ts()))
        .toList();
  }

  @Override
  public Peer accept(@Nullable String which, @Nullable String alias) {
    Request request = choose(which);
    String name = alias != null ? alias : contacts.peerName(request.key()).orElse(request.name());
    Peer peer = home.peers().add(name, request.key());
    Content answer = new Content.PairAccept(home.name(), request.id());
    Request asked = asStored(request);
    sender.sendToHomes(
        request.key(),
        asked.key()::equals,
        answer,
        (sql, id) -> PairRequests.settle(sql, asked, Status.READ, null));
    return peer;
  }

  @Override
  public Request reject(@Nullable String which) {
    Request request = choose(which);
    Request asked = asStored(request);
    store.commit(
        sql -> PairRequests.settle(sql, asked, Status.REJECTED, "the pairing was declined"));
    sync.sendReceipts();
    return request;
  }

  /**
   * Under the keys of the devices that asked: each identity's latest, from a device that stands.
   */
  private Collection<Request> stored() {
    Map<Pubkey, Request> latest = new LinkedHashMap<>();
    for (Request asked : store.read(sql -> PairRequests.open(sql, self.now()))) {
      if (!contacts.identities().isRevoked(asked.key())) {
        latest.put(identityOf(asked.key()), asked);
      }
    }
    return latest.values();
  }

  private Request asStored(Request request) {
    return stored().stream()
        .filter(asked -> identityOf(asked.key()).equals(request.key()))
        .findFirst()
        .orElse(request);
  }

  private Pubkey identityOf(Pubkey key) {
    return contacts.identities().identityOf(key);
  }

  private Request choose(@Nullable String which) {
    String wanted = which == null ? "" : Naming.fold(which);
    List<Request> open = requests();
    // A key goes first, so that nobody gains by taking another's digits as a name.
    List<Request> byKey = open.stream().filter(r -> r.key().toString().startsWith(wanted)).toList();
    List<Request> matches =
        Pubkey.isKey(wanted)
            ? byKey
            : open.stream()
                .filter(r -> byKey.contains(r) || Naming.fold(r.name()).equals(wanted))
                .toList();
    if (matches.isEmpty()) {
      throw ErrorCode.NO_PAIR_REQUEST.because(
          open.isEmpty()
              ? "Nobody has asked to pair. They ask with `rollcall pair request` and your key."
              : "No request has that name or key. `rollcall pair list` shows them.");
    }
    return only(matches, Request::key);
  }

  /** A teammate's name counts before one that a stranger merely claims. */
  private Pubkey listedAs(String name) {
    List<Pubkey> members = contacts.membersNamed(name);
    if (!members.isEmpty()) {
      return only(members, key -> key);
    }
    List<Identity> matches =
        directory.discover().identities().stream()
            .filter(
                identity ->
                    identity.peer() == null
                        && Naming.fold(identity.name()).equals(Naming.fold(name)))
            .toList();
    if (matches.isEmpty()) {
      throw ErrorCode.UNKNOWN_PEER.because(
          "No stranger named \""
              + name
              + "\" is listed: that takes a running agent or `rollcall listen`. Or give their key, which `rollcall whoami` prints on their machine.");
    }
    return only(matches, Identity::pubkey).pubkey();
  }

  private static <T> T only(List<T> matches, Function<T, Pubkey> key) {
    if (matches.size() > 1) {
      List<String> keys = matches.stream().map(key).map(Pubkey::toString).toList();
      throw ErrorCode.AMBIGUOUS_PEER
          .because(
              "Several keys could be meant. Ask which is theirs, and give it: "
                  + String.join(", ", keys))
          .with("candidates", keys);
    }
    return matches.get(0);
  }
}
