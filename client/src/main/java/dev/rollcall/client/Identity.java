package dev.rollcall.client;

import dev.rollcall.protocol.Pubkey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An identity and its devices' listed sessions, the most recently heard first.
 *
 * @param name what it calls itself, which proves nothing
 * @param peer this home's name for it: {@code self} for its own key, null for a stranger
 */
public record Identity(Pubkey pubkey, String name, @Nullable String peer, List<Session> sessions) {}
