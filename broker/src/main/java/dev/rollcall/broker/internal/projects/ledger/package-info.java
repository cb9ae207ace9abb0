/**
 * The stored state of projects, and the rules that change it. Every change goes through {@link
 * dev.rollcall.broker.internal.projects.ledger.Ledger}, so any broker on the database may serve it.
 */
@NullMarked
package dev.rollcall.broker.internal.projects.ledger;

import org.jspecify.annotations.NullMarked;
