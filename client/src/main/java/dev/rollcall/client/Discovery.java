package dev.rollcall.client;

import java.util.List;

/**
 * Who is listed: peers by name, then strangers.
 *
 * @param dropped how many entries failed verification
 */
public record Discovery(List<Identity> identities, int dropped, Reach reach) {}
