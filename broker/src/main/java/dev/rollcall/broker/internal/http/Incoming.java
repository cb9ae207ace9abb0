package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.RollcallException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;

/** A request whose head has arrived, and whose body may not have. */
sealed interface Incoming {
  /** Up to this size, a refused body is cheaper to skip than its connection is to replace. */
  int SKIPPED_BYTES = 64 * 1024;

  record Admitted(HttpRequest head, Router.Match match, Caller caller, Upload upload)
      implements Incoming {}

  /** To be answered once its body has been skipped. */
  record Refused(Reply problem) implements Incoming {}

  /** Throws a refusal that cannot wait for the body, and so ends the connection. */
  static Incoming of(HttpRequest head, Gate gate, ServerState server) {
    try {
      Router.Match match = server.router().find(head.method().name(), head.uri());
      HttpHeaders headers = head.headers();
      Caller caller =
          gate.admit(
              match.route().access(),
              headers.get(HttpHeaderNames.HOST),
              headers.get(HttpHeaderNames.ORIGIN),
              headers.get(HttpHeaderNames.AUTHORIZATION));
      server.backlog().requireRoom(match.route());
      return new Admitted(
          head, match, caller, new Upload(server.budget(), match.route(), declaredBytes(head)));
    } catch (RollcallException refusal) {
      if (!isWorthSkipping(head)) {
        throw refusal;
      }
      return new Refused(server.refusals().reply(refusal));
    }
  }

  static boolean isWorthSkipping(HttpRequest head) {
    long declared = declaredBytes(head);
    return declared >= 0 && declared <= SKIPPED_BYTES && !HttpUtil.is100ContinueExpected(head);
  }

  private static long declaredBytes(HttpRequest head) {
    return HttpUtil.isTransferEncodingChunked(head) ? -1 : HttpUtil.getContentLength(head, 0L);
  }
}
