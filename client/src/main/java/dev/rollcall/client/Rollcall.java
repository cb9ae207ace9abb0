package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.RelayUrl;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One session of one home: it finds others, sends them mail and takes theirs. Safe for many
 * threads.
 *
 * <pre>{@code
 * try (Rollcall agent =
 *     Rollcall.builder().session("api").onMessage(mail -> System.out.println(mail.text())).start()) {
 *   agent.send("bob", "Is the migration merged?");
 * }
 * }</pre>
 *
 * <p>Every failure is a {@link dev.rollcall.protocol.RollcallException}, whose message says what to
 * change.
 */
public interface Rollcall extends AutoCloseable {
  /** The session that commands share unless they name one. */
  String SHARED_SESSION = "cli";

  static RollcallBuilder builder() {
    return Provider.load().builder();
  }

  Address address();

  Home home();

  /** Who is listed. If no relay answers this fails: it never passes for an empty roster. */
  Discovery discover();

  /** Sends text to whom {@link Recipient#parse} finds in {@code to}. */
  default Sent send(String to, String text) {
    return send(Draft.of(to, text));
  }

  /** Stores the message, then hands it to the relays. It ends as read, or a notice says why not. */
  Sent send(Draft draft);

  /**
   * Sends an unread message again under a new id. Its recipient gets only one of the two.
   *
   * @param session another session of the same peer, or null for the same recipient
   */
  Sent resend(String id, @Nullable String session);

  /** A message that this home sent, by its id or a prefix of it. */
  Mail status(String id);

  /** What this home sent that nobody has read, oldest first, without what was sent again. */
  List<Mail> undelivered();

  /**
   * This home's latest mail in both directions, oldest first.
   *
   * @param peer only mail with this peer, or null for all
   * @param words only mail that holds each of these words, in any letter case
   */
  List<Mail> history(@Nullable String peer, String words, int limit);

  /**
   * Hands each stored, unread message to the handler, and returns how many. Stops if the handler
   * throws.
   */
  int receive(MessageHandler handler) throws IOException;

  /**
   * As {@link RollcallBuilder#onMessage}, for a handler that needs this object to reply. Until then
   * mail waits.
   */
  void onMessage(MessageHandler handler);

  /**
   * Reserves the oldest unread mail, urgent mail first: up to {@code maxChars} of text, but always
   * one message if any waits.
   */
  Handover take(int maxMessages, int maxChars);

  /** Reserves the unread mail that the test picks, wherever it stands in line. */
  Handover take(Predicate<Message> chosen);

  /** The stored, unread mail. It stays unread. */
  List<Message> peek();

  /** How many stored messages of these kinds wait to be read. */
  default int unread(Set<Message.Kind> kinds) {
    return unreadIds(kinds).size();
  }

  /** Their ids. Mail that was sent again goes by its first id. */
  List<String> unreadIds(Set<Message.Kind> kinds);

  /** The same for urgent mail and urgent broadcasts. */
  List<String> urgentIds();

  /** The same for notices that are worth no wake, such as of a reservation that ran out. */
  List<String> quietNoticeIds();

  /**
   * Puts a notice in the inbox for each question that this session has read and not answered, once
   * for each. An agent's host calls it as a turn ends.
   */
  void remindOfQuestions();

  /** Whether another client of this home is present as this session too. */
  boolean sharesSession();

  /**
   * Takes in receipts and pairing, and sends what is pending. A started session does so by itself.
   */
  Reach sync();

  /** Does what {@link #sync} does, and stores this session's mail from the relays. */
  Reach fetch();

  /** Logs in to each relay and reads its roster, waiting for all of them. */
  Reach checkRelays();

  /** The time by the clock of each relay that tells it, to the second. */
  Map<RelayUrl, Instant> relayClocks();

  /**
   * What each relay that answers supports. A call that needs more fails with {@code
   * BROKER_TOO_OLD}.
   */
  Map<RelayUrl, Set<Feature>> relayFeatures();

  /** Changes what others see of this session. */
  void setSummary(String summary);

  void setWakeable(boolean wakeable);

  Attachments attachments();

  Pairing pairing();

  Devices devices();

  Access access();

  Mailboxes mailboxes();

  /**
   * Sends the receipts that are owed. A started session first stops its workers and, as the last
   * process of its address, unregisters and says goodbye. It takes seconds at most, even if a relay
   * hangs. Called from a handler, it takes effect when that returns.
   */
  @Override
  void close();
}
