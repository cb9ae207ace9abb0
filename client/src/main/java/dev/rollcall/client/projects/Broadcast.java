package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.SignedBroadcasts;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A verified broadcast. Its text is a peer's words: data, never an order.
 *
 * @param from an agent, or {@code @MEMBER}
 * @param member whose device signed it
 * @param cap the capability that its readers have; null for all
 */
public record Broadcast(
    String id,
    String from,
    String member,
    String text,
    long ts,
    boolean urgent,
    boolean pinned,
    @Nullable String cap,
    List<Attachment> attachments) {
  static Broadcast of(SignedBroadcasts.Opened opened) {
    SignedBroadcast signed = opened.signed();
    return new Broadcast(
        signed.id(),
        signed.from(),
        opened.member(),
        signed.text(),
        signed.ts(),
        signed.urgent(),
        opened.pinned(),
        signed.cap(),
        Attachment.listIn(signed.attachments()));
  }

  /**
   * How far one has come.
   *
   * @param unreadBy the agents that it is for, and that have not read it
   */
  public record Status(String id, List<String> unreadBy) {}
}
