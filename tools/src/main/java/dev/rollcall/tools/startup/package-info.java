/** What makes a command start quickly. */
@NullMarked
package dev.rollcall.tools.startup;

import org.jspecify.annotations.NullMarked;
