/** What all commands share: their surroundings, exit codes, and words for people. */
@NullMarked
package dev.rollcall.tools.cli;

import org.jspecify.annotations.NullMarked;
