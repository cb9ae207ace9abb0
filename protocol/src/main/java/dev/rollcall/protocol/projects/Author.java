package dev.rollcall.protocol.projects;

import org.jspecify.annotations.Nullable;

/**
 * Who in a project stands behind an address.
 *
 * @param member null for a stranger
 * @param agent null if the address is no agent's
 * @param projectId tells the project from a later one of the same name
 */
public record Author(String projectId, @Nullable String member, @Nullable String agent) {}
