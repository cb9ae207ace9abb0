package dev.rollcall.broker.internal.mailbox;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.json.Fields;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** {@code /send}, {@code /recv} and {@code /ack}. */
public final class MailRoutes {
  private static final int POLL_BYTES = 4096;
  private static final int HEAP_BYTES_PER_ITEM = 512;
  private static final int KEY_DIGITS_IN_ID = 16;
  private static final Reply NONE_EVICTED = accepted(0);

  private final MailStore store;
  private final LongPolls polls;
  private final DeviceIndex devices;

  public MailRoutes(MailStore store, LongPolls polls, DeviceIndex devices) {
    this.devices = devices;
    this.store = store;
    this.polls = polls;
  }

  public void addTo(Router router) {
    router
        .supports(Feature.EVICTED)
        .postLarge("/send", Access.LOGIN, this::send)
        .post("/recv", Access.LOGIN, POLL_BYTES, this::receive)
        .post("/ack", Access.LOGIN, POLL_BYTES, this::acknowledge);
  }

  private CompletionStage<Reply> send(Request request) {
    Pubkey key = request.caller().key();
    String account = request.caller().account();
    // A store tells repeats by account and id, and two keys of one account may choose the same id.
    String idPrefix =
        key == null || account.equals(key.toString())
            ? ""
            : key.toString().substring(0, KEY_DIGITS_IN_ID);
    List<SendItem> items = SendRequest.parse(request.body(), idPrefix);
    request.reserve((long) items.size() * HEAP_BYTES_PER_ITEM);
    return store
        .append(account, items)
        .thenApply(evicted -> evicted == 0 ? NONE_EVICTED : accepted(evicted));
  }

  private CompletionStage<Reply> receive(Request request) {
    RecvRequest wanted = parseAsOwner(request);
    CompletionStage<Page> page;
    if (wanted.waitMs() == 0) {
      page = store.read(wanted.me(), wanted.ack(), wanted.max());
    } else {
      LongPolls.Poll poll = polls.start(wanted);
      request.waitAtMost(wanted.waitMs(), poll::giveUp);
      page = poll.answer();
    }
    return page.thenApply(
        found -> {
          request.caller().requireLoginHolds();
          return Reply.of(200, Reply.JSON, new PageBody(found))
              .withHeader("Rollcall-Logs", devices.stamp());
        });
  }

  private CompletionStage<Reply> acknowledge(Request request) {
    RecvRequest wanted = parseAsOwner(request);
    String ack = wanted.ack();
    if (ack == null) {
      throw Fields.missing("ack");
    }
    return store.acknowledge(wanted.me(), ack).thenApply(done -> Reply.noContent());
  }

  private RecvRequest parseAsOwner(Request request) {
    RecvRequest wanted = RecvRequest.parse(request.body());
    Pubkey caller = request.caller().key();
    if (caller == null
        || !wanted.me().isShared()
        || !devices.identityOf(caller).equals(wanted.me().pubkey())) {
      request.caller().requireHolderOf(wanted.me().pubkey());
    }
    return wanted;
  }

  private static Reply accepted(int evicted) {
    String json = "{\"status\":\"bus_accepted\",\"evicted\":" + evicted + "}";
    return Reply.of(202, Reply.JSON, json.getBytes(US_ASCII));
  }
}
