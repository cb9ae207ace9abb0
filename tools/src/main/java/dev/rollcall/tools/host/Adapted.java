package dev.rollcall.tools.host;

import org.jspecify.annotations.Nullable;

/** opencode or pi. Our adapter names its conversations, reports their events and wakes them. */
record Adapted(String name, String link, boolean holdsMany) implements Host {
  @Override
  public @Nullable String firstConversation() {
    return null;
  }
}
