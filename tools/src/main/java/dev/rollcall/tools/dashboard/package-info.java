/** The live page: a small server on loopback, over the client library. The page is in resources. */
@NullMarked
package dev.rollcall.tools.dashboard;

import org.jspecify.annotations.NullMarked;
