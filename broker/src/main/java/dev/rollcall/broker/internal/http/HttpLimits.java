package dev.rollcall.broker.internal.http;

/**
 * What clients may hold of a server.
 *
 * @param bufferBytes all requests and replies in flight
 * @param stallMs how long a request or reply may go without progress
 * @param idleMs how long a connection is kept between requests
 */
public record HttpLimits(int connections, long bufferBytes, long stallMs, long idleMs) {
  /** As much as this JVM's heap bears. */
  public static HttpLimits forHeap(boolean tls) {
    long heap = Runtime.getRuntime().maxMemory();
    long connections = Math.min(65_536, heap / (tls ? 48 * 1024 : 20 * 1024));
    return new HttpLimits((int) connections, Math.min(256 << 20, heap / 4), 15_000, 120_000);
  }
}
