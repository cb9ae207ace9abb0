package dev.rollcall.broker.internal.roster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.json.Digits;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import io.netty.buffer.ByteBuf;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** {@code /announce}, {@code /unregister} and {@code /roster}. */
public record RosterRoutes(
    Roster roster, RosterWriter rosterWriter, DeviceIndex devices, InstantSource clock) {
  private static final byte[] AGE = ",\"age_ms\":".getBytes(US_ASCII);
  private static final Reply LISTED = Reply.of(202, Reply.JSON, "{}".getBytes(US_ASCII));

  public void addTo(Router router) {
    router
        .post("/announce", Access.LOGIN, Limits.ANNOUNCEMENT_BYTES, this::announce)
        .post("/unregister", Access.LOGIN, Limits.ANNOUNCEMENT_BYTES, this::unregister)
        .get("/roster", Access.ACCESS_TOKEN_OR_LOGIN, this::list);
  }

  private CompletionStage<Reply> announce(Request request) {
    Listing listing = Listing.parse(request.body(), clock.millis(), request.caller().account());
    request.caller().requireHolderOf(listing.address().pubkey());
    return rosterWriter.announce(listing).thenApply(done -> LISTED);
  }

  private CompletionStage<Reply> unregister(Request request) {
    Address address =
        Listing.parse(request.body(), clock.millis(), request.caller().account()).address();
    request.caller().requireHolderOf(address.pubkey());
    return rosterWriter.unregister(address).thenApply(done -> Reply.noContent());
  }

  private CompletionStage<Reply> list(Request request) {
    long now = clock.millis();
    String key = request.query("pubkey");
    List<Listing> listings = roster.list(key == null ? null : Pubkey.parse(key), now);
    listings.removeIf(listing -> devices.isRevoked(listing.address().pubkey()));
    return completedFuture(
        Reply.of(200, Reply.JSON, RosterBody.of(listings, now))
            .withHeader(
                "Rollcall-Uptime-Ms", Long.toString(Math.max(0, now - rosterWriter.startedAt())))
            .withHeader("Rollcall-Roster-Free", Integer.toString(roster.free(now)))
            .withHeader("Rollcall-Logs", devices.stamp())
            .uncached());
  }

  private record RosterBody(List<Listing> listings, long now, int length) implements Reply.Body {
    static RosterBody of(List<Listing> listings, long now) {
      int length = "[]".length() + Math.max(0, listings.size() - 1);
      for (Listing listing : listings) {
        length += listing.openJson().length + AGE.length + Digits.count(listing.ageMs(now)) + 1;
      }
      return new RosterBody(listings, now, length);
    }

    @Override
    public void writeTo(ByteBuf out) {
      out.writeByte('[');
      for (int i = 0; i < listings.size(); i++) {
        if (i > 0) {
          out.writeByte(',');
        }
        Listing listing = listings.get(i);
        out.writeBytes(listing.openJson()).writeBytes(AGE);
        out.writeBytes(Digits.of(listing.ageMs(now))).writeByte('}');
      }
      out.writeByte(']');
    }
  }
}
