package dev.rollcall.broker.internal.http;

/** What a caller must show before a route's body is read. */
public enum Access {
  /** Nothing, under any {@code Host}. Every other level needs one of the broker's own names. */
  PUBLIC,
  /** The shared access token or one's own, where the broker has a shared one. */
  ACCESS_TOKEN,
  /** The shared access token or a login, where the broker has such a token. */
  ACCESS_TOKEN_OR_LOGIN,
  /** A login, unless the broker is open. */
  LOGIN,
  /**
   * A credential that a {@link Router.Guard} and the handler check, from {@link Request#bearer}.
   */
  OWN_CREDENTIAL
}
