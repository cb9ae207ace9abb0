package dev.rollcall.protocol;

import java.util.List;

/**
 * What one account holds at a relay, against its caps.
 *
 * @param account the id of the grant at the top of a chain of invites, or else a key
 * @param name that grant's, or the key again
 * @param mailBytes of the unread mail that it sent, and of the files attached to its mail
 */
public record Usage(
    String account,
    String name,
    int sessions,
    long mailBytes,
    List<String> projects,
    long projectBytes,
    long logBytes) {}
