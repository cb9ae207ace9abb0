package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Attention;
import dev.rollcall.client.Message;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What needs the person, and their answers. */
record AttentionCalls(Person person, MailCalls mail) {
  private static final int PREVIEW_CHARS = 400;

  /**
   * @param outdated why this is only what the home had heard before
   */
  record Needs(List<Item> items, @Nullable String outdated) {}

  /**
   * @param conversation where to read it, if it is mail that this device has
   * @param notice whether that mail is Rollcall's own
   */
  record Item(@JsonUnwrapped Attention attention, @Nullable String conversation, boolean notice) {}

  Map<String, PageCall> all() {
    return Map.of(
        "attention", request -> needs(),
        "answer", this::answer,
        "dismiss", this::dismiss);
  }

  private Needs needs() {
    try {
      return new Needs(withUnreadMail(person.attention()), null);
    } catch (RollcallException e) {
      return new Needs(withUnreadMail(person.stored()), e.getMessage());
    }
  }

  /** Answers to what was written on this page wait for the person too. */
  private List<Item> withUnreadMail(List<Attention> known) {
    Map<String, Item> items = new LinkedHashMap<>();
    known.forEach(one -> items.put(one.kind() + one.id(), new Item(one, null, false)));
    for (MailCalls.Waiting one : mail.waiting()) {
      if (one.message().kind() == Message.Kind.GOODBYE) {
        // Every session that the person wrote to says it as it ends, and nobody need act.
        continue;
      }
      Attention unread =
          new Attention(
              one.message().id(),
              Attention.Kind.MAIL,
              one.from(),
              Text.excerpt(one.summary(), PREVIEW_CHARS),
              List.of(),
              one.message().ts());
      items.put(
          unread.kind() + unread.id(),
          new Item(unread, one.conversation(), one.message().kind() == Message.Kind.NOTICE));
    }
    return items.values().stream()
        .sorted(
            Comparator.comparing((Item item) -> item.attention().kind())
                .thenComparingLong(item -> item.attention().ts()))
        .toList();
  }

  private Object answer(JsonNode request) {
    return person.answer(Json.text(request, "id"), Json.text(request, "text"));
  }

  private Object dismiss(JsonNode request) {
    person.dismiss(Json.text(request, "id"));
    return Map.of();
  }
}
