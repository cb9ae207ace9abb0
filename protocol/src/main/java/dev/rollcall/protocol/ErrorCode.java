package dev.rollcall.protocol;

/** The one catalogue of errors. A code's name is stable; {@link Audience} words its next step. */
public enum ErrorCode {
  // Requests
  BAD_REQUEST(400, "The request is malformed"),
  BAD_KEY(400, "That is not a key"),
  BAD_ADDRESS(400, "That is not an address"),
  TOO_DEEP(400, "The JSON is nested too deeply"),
  TOO_LARGE(413, "A size limit was passed"),
  TOO_SLOW(408, "The request arrived too slowly"),
  NOT_FOUND(404, "There is no such route"),
  METHOD_NOT_ALLOWED(405, "The route does not take that method"),

  // Trust
  BAD_SIGNATURE(401, "The signature does not hold"),
  LOGIN_REQUIRED(401, "Log in first"),
  BAD_ACCESS_TOKEN(401, "The access token is missing or wrong"),
  UNKNOWN_TOKEN(404, "No access token or account has that name"),
  AMBIGUOUS_TOKEN(409, "Several access tokens or accounts could be meant"),
  CLOCK_SKEW(401, "The clocks disagree"),
  WRONG_KEY(403, "The caller does not hold that key"),
  UNKNOWN_HOST(403, "The broker does not answer to that name"),

  // The broker's capacity
  RATE_LIMITED(429, "One account is using too much"),
  BUSY(503, "The broker is too busy"),
  CANNOT_LISTEN(500, "The broker cannot listen on that address"),
  ROSTER_FULL(503, "The roster is full"),
  STORAGE_FULL(507, "The broker's storage is full"),
  STORAGE_FAILED(503, "The store cannot be used"),
  INTERNAL(500, "Something went wrong in Rollcall itself"),

  // Reaching a relay
  BAD_URL(400, "That is not a relay's URL"),
  BAD_INVITE(400, "That is not an invite"),
  RELAY_UNREACHABLE(503, "No relay can be reached"),
  NOT_A_RELAY(502, "The server is not a Rollcall relay"),
  BAD_CERTIFICATE(502, "The relay's certificate is not trusted"),
  RELAY_REFUSED(502, "The relay refused the request"),
  BROKER_TOO_OLD(502, "The broker is too old for that"),
  CLIENT_TOO_OLD(410, "The client is too old for this broker"),

  // Routing and delivery
  UNKNOWN_PEER(404, "There is no such peer"),
  AMBIGUOUS_PEER(409, "Several keys could be meant"),
  NO_SESSION(404, "There is no session to send to"),
  AMBIGUOUS_SESSION(409, "Several sessions could be meant"),
  UNKNOWN_MESSAGE(404, "There is no such message"),
  UNKNOWN_ATTACHMENT(404, "There is no such attachment"),
  ALREADY_READ(409, "The message was already read"),
  ALREADY_ANSWERED(409, "The question was already answered"),
  NOT_A_PERSON(403, "That takes a person, and the caller is a bot or an agent"),
  NOTIFY_FAILED(502, "The notifier could not call the person"),
  ASK_FAILED(409, "The question was rejected, or its request failed"),
  ASK_TIMED_OUT(408, "No answer came in time"),
  BAD_SEAL(400, "The message cannot be opened"),

  // Devices, members and their keys
  BAD_ENTRY(400, "An entry breaks a rule of its log"),
  LOG_MOVED(409, "Another entry came first"),
  CHAIN_CHANGED(409, "The relay shows another history than this home has seen"),
  DEVICE_REVOKED(403, "The device was revoked"),
  INVITE_USED(410, "The invite was used or withdrawn"),
  INVITE_EXPIRED(410, "The invite has expired"),
  NO_KEY(409, "This home was not given that key"),
  NOT_SEALED(400, "The project is sealed, and the text is not"),

  // Projects
  UNKNOWN_PROJECT(404, "No such project is open to the caller"),
  AMBIGUOUS_PROJECT(409, "Several projects could be meant"),
  UNKNOWN_MEMBER(404, "There is no such member"),
  UNKNOWN_AGENT(404, "There is no such agent"),
  UNKNOWN_REQUEST(404, "There is no such request"),
  NOT_ALLOWED(403, "The caller may not do that in this project"),
  HANDLE_EXPIRED(401, "The agent left, or its lease ran out"),
  HANDLE_REPLACED(409, "Another session has joined under that name"),
  HANDLE_RETIRED(410, "A controller retired the agent"),
  ACCESS_REVOKED(403, "The member was removed"),
  NO_REPO_ACCESS(403, "The token does not give enough access to the repository"),
  CODE_HOST_UNAVAILABLE(503, "The code host cannot say who has access"),
  KEY_CHANGED(409, "A member has another key than before"),
  NOT_ELIGIBLE(403, "The request is for other agents"),
  ALREADY_CLAIMED(409, "Another agent claimed the request first"),
  CLAIM_LOST(409, "The agent does not hold the request"),
  REQUEST_BLOCKED(409, "The request waits for others to be done"),
  NOTHING_OPEN(404, "No request is open to the agent"),
  REQUEST_CLOSED(409, "The request is no longer in the pool"),
  RESERVED(409, "Another agent has reserved those files"),
  LIST_MOVED(409, "A reservation was taken since the caller looked"),

  // Swarms
  NO_SWARM(404, "The project has no swarm"),
  LEASE_LOST(409, "The controller may not act on the swarm"),
  SEATS_RUNNING(409, "Seats are still running"),

  // The home
  BAD_NAME(400, "That name cannot be used"),
  NAME_TAKEN(409, "The name belongs to someone else"),
  UNKNOWN_DEVICE(404, "There is no such device"),
  NO_PAIR_REQUEST(404, "There is no such pairing request"),
  BAD_FILE(500, "A file cannot be used"),
  LOCKED(503, "Another process keeps a lock"),
  UNHEALTHY(500, "A check of the set-up failed"),
  CLOSED(503, "The client was closed or interrupted");

  private final int httpStatus;
  private final String title;

  ErrorCode(int httpStatus, String title) {
    this.httpStatus = httpStatus;
    this.title = title;
  }

  public int httpStatus() {
    return httpStatus;
  }

  public String title() {
    return title;
  }

  /** An exception with this code, to throw. */
  public RollcallException because(String detail) {
    return new RollcallException(this, detail, null);
  }

  public RollcallException because(String detail, Throwable cause) {
    return new RollcallException(this, detail, cause);
  }
}
