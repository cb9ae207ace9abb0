package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * Something that the page may ask for. Its result is sent as JSON, unless it is a {@link Download}.
 */
interface PageCall {
  Object answer(JsonNode request);
}
