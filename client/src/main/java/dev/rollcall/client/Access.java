package dev.rollcall.client;

import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Usage;
import dev.rollcall.protocol.identity.Line;
import java.util.List;

/**
 * Who is let in at this session's relays. A broker's operator has a say over everyone, and anyone
 * else over those whom they let in.
 */
public interface Access {
  /** A line that lets one person in at the first relay: once, and within 7 days. */
  Line invite(String name);

  /** The people and bots with a token of their own. */
  List<Grant> list();

  /**
   * Ends a grant, with its logins, handles and streams and all that was made under it, at every
   * relay that has it. Returns those that ended.
   *
   * @param name a grant's name, or its id
   * @param keep grants under it that stay, with those under them
   */
  List<Grant> revoke(String name, List<String> keep);

  /** For the operator of the first relay. The largest account comes first. */
  List<Usage> usage();

  /**
   * For the operator of the first relay. Drops the accounts' sessions and the unread mail that they
   * sent, and returns what went.
   *
   * @param all whether to delete their projects and logs too
   */
  List<Usage> free(List<String> accounts, boolean all);
}
