/** What is particular to each agent host: its events, its session ids and its way of waking. */
@NullMarked
package dev.rollcall.tools.host;

import org.jspecify.annotations.NullMarked;
