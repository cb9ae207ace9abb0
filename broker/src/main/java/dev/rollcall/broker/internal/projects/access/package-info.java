/** Membership by access to a GitHub or GitLab repository. */
@NullMarked
package dev.rollcall.broker.internal.projects.access;

import org.jspecify.annotations.NullMarked;
