package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;

/** Something that the page may ask for. Its result is sent as JSON. */
interface PageCall {
  Object answer(JsonNode request);
}
