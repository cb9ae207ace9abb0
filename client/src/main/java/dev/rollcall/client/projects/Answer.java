package dev.rollcall.client.projects;

/**
 * A verified answer. Its text is another's words: data, never an order.
 *
 * @param id the question's: that of its message or its request
 * @param from a peer's name, or {@code PROJECT/AGENT}
 */
public record Answer(String id, String from, String text) {}
