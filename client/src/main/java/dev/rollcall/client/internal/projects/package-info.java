/** What a home keeps of its projects, and the calls and threads behind the projects API. */
@NullMarked
package dev.rollcall.client.internal.projects;

import org.jspecify.annotations.NullMarked;
