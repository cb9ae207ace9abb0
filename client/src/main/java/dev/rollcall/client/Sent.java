package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Status;
import org.jspecify.annotations.Nullable;

/**
 * What is known right after sending.
 *
 * @param peer this home's name for the recipient, if it has one
 * @param status {@code PENDING} if no relay has it yet; it is kept, and sent when one can take it
 * @param ageMs since the target was last heard from, if it is listed
 * @param liveSibling a live session of the same peer, if the target is not live
 * @param reason why it is pending or rejected
 * @param evicted how many older messages the relay dropped from full mailboxes as it took this one
 * @param inMemory whether that relay has no database. Its restart then loses the message until a
 *     session or command of this home sends it again.
 * @param wakeable whether mail rouses the target; null if that is not known
 */
public record Sent(
    String id,
    Address to,
    @Nullable String peer,
    Status status,
    Presence presence,
    @Nullable Long ageMs,
    @Nullable String liveSibling,
    @Nullable String reason,
    long evicted,
    boolean inMemory,
    @Nullable Boolean wakeable) {}
