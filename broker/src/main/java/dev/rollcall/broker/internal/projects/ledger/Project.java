package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Repository;
import org.jspecify.annotations.Nullable;

/**
 * A stored project.
 *
 * @param repoId the code host's number for the repository, or 0 until it has given one
 * @param seq its latest event
 */
public record Project(
    String id,
    String name,
    @Nullable Repository repo,
    long repoId,
    AccessLevel minAccess,
    long seq) {}
