/** The link by which a host's hooks and adapters reach its MCP server. */
@NullMarked
package dev.rollcall.tools.hook;

import org.jspecify.annotations.NullMarked;
