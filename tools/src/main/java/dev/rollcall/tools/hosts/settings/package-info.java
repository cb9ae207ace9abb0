/** Edits a host's settings files, and keeps all that is not ours. */
@NullMarked
package dev.rollcall.tools.hosts.settings;

import org.jspecify.annotations.NullMarked;
