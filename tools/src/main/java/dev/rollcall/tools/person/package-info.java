/** The person's own commands: what needs them, their answers, and how they are called. */
@NullMarked
package dev.rollcall.tools.person;

import org.jspecify.annotations.NullMarked;
