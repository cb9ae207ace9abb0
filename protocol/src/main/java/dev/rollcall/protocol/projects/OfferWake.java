package dev.rollcall.protocol.projects;

import java.util.List;

/**
 * The answer to an idle model's session, which asks whether its unread offers are worth a turn.
 *
 * @param stale those of the requests that are no longer open
 */
public record OfferWake(boolean wake, List<String> stale) {}
