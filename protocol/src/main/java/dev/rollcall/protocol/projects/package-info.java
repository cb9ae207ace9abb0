/** What brokers and clients agree on about projects: names, periods, and the JSON of each route. */
@NullMarked
package dev.rollcall.protocol.projects;

import org.jspecify.annotations.NullMarked;
