/** Adds Rollcall to an agent host's settings, and takes it out again. */
@NullMarked
package dev.rollcall.tools.install;

import org.jspecify.annotations.NullMarked;
