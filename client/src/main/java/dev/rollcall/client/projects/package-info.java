/** Named agents and pooled work. Start with {@link dev.rollcall.client.projects.Projects#of}. */
@NullMarked
package dev.rollcall.client.projects;

import org.jspecify.annotations.NullMarked;
