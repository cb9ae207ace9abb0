/** The MCP server and its tools. */
@NullMarked
package dev.rollcall.tools.mcp;

import org.jspecify.annotations.NullMarked;
