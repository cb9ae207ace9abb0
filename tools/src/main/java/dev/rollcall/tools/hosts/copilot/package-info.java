/** GitHub Copilot CLI. */
@NullMarked
package dev.rollcall.tools.hosts.copilot;

import org.jspecify.annotations.NullMarked;
