/** What every host is made of, and all that a conversation knows of one. */
@NullMarked
package dev.rollcall.tools.hosts.common;

import org.jspecify.annotations.NullMarked;
