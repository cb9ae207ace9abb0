/** What needs an identity's person, their answers, and how they are called. */
@NullMarked
package dev.rollcall.client.person;

import org.jspecify.annotations.NullMarked;
