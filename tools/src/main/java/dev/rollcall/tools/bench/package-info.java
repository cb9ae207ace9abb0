/** {@code rollcall bench}: loads under throwaway keys, and what measures them. */
@NullMarked
package dev.rollcall.tools.bench;

import org.jspecify.annotations.NullMarked;
