package dev.rollcall.client;

import dev.rollcall.client.internal.home.Names;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.PairRequests;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Two homes become peers: one asks, and a person at the other compares the key and accepts. */
public final class Pairing {
  /**
   * Someone's request to become a peer.
   *
   * @param name what they call themselves, which proves nothing: compare the key
   */
  public record Request(String id, Pubkey key, String name, long ts) {}

  private final Home home;
  private final Parts parts;

  Pairing(Home home, Parts parts) {
    this.home = home;
    this.parts = parts;
  }

  /**
   * Asks a key, or the listed identity with this name.
   *
   * @param alias what to call them once they accept; null for the name that they give
   */
  public Sent request(String keyOrName, @Nullable String alias) {
    Pubkey key = home.peers().find(keyOrName).orElseGet(() -> listedAs(keyOrName));
    if (key.equals(home.pubkey())) {
      throw ErrorCode.BAD_KEY.because(
          "That is this home's own key. Its sessions need no pairing: send to `self`.");
    }
    String name = alias == null ? null : Names.require(alias);
    return parts.sender.sendToHome(
        key, new Content.PairRequest(home.name()), (sql, id) -> PairOffers.add(sql, id, name));
  }

  /** Whether this home has asked someone, and {@link Rollcall#sync} may bring the answer. */
  public boolean awaitsAnswer() {
    return parts.store.read(PairOffers::anyOpen);
  }

  /**
   * The requests that are stored and unanswered, oldest first. {@link Rollcall#sync} fetches more.
   */
  public List<Request> requests() {
    return parts.store.read(sql -> PairRequests.open(sql, parts.self.now()));
  }

  /**
   * Makes the one who asked a peer, and tells them.
   *
   * @param which their name, their key or a prefix of it; null if only one has asked
   * @param alias what to call them; null for the name that they gave
   */
  public Peer accept(@Nullable String which, @Nullable String alias) {
    Request request = choose(which);
    String name = alias != null ? alias : home.peers().nameOf(request.key()).orElse(request.name());
    Peer peer = home.peers().add(name, request.key());
    Content answer = new Content.PairAccept(home.name(), request.id());
    parts.sender.sendToHome(
        request.key(), answer, (sql, id) -> PairRequests.settle(sql, request, Status.READ, null));
    return peer;
  }

  /** Refuses a request, and tells the one who asked. {@code which} is as for {@link #accept}. */
  public Request reject(@Nullable String which) {
    Request request = choose(which);
    parts.store.commit(
        sql -> PairRequests.settle(sql, request, Status.REJECTED, "the pairing was declined"));
    parts.courier.sendReceipts();
    return request;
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
              ? "Nobody has asked to pair."
              : "No request has that name or key. `rollcall pair list` shows them.");
    }
    return only(matches, Request::key);
  }

  private Pubkey listedAs(String name) {
    List<Identity> matches =
        parts.directory.discover().identities().stream()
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
