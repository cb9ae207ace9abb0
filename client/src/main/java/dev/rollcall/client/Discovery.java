package dev.rollcall.client;

import java.util.List;

/**
 * Who is listed: peers by name, then strangers.
 *
 * @param dropped how many entries failed verification
 * @param rosterFull whether a relay lists no further session, so that some may be missing
 */
public record Discovery(List<Identity> identities, int dropped, Reach reach, boolean rosterFull) {}
