package dev.rollcall.client.projects;

import dev.rollcall.client.Attachments;
import dev.rollcall.client.internal.attachments.Transfers.Source;
import dev.rollcall.client.internal.delivery.MailFetching;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds what an id stands for, among the home's mail and on its projects' boards. */
final class Fetching {
  private final MailFetching mail;
  private final Map<String, Source> found = new LinkedHashMap<>();
  private @Nullable RollcallException trouble;

  Fetching(MailFetching mail) {
    this.mail = mail;
  }

  /** A project that cannot be asked matters only if the id is found nowhere else. */
  List<Attachments.Fetched> fetch(Attachments.Wanted wanted, List<Supplier<Board>> boards) {
    String id = wanted.id();
    // Boards go first, so that mail under a request's id cannot pass for it.
    boards.forEach(board -> look(() -> board.get().attached(id)));
    look(() -> mail.stored(id));
    if (found.isEmpty()) {
      look(() -> mail.arriving(id));
    }
    if (found.size() > 1) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "Several ids start so: " + String.join(", ", found.keySet()) + ". Give more digits.");
    }
    Source source =
        found.values().stream()
            .findAny()
            .orElseThrow(
                () ->
                    trouble != null
                        ? trouble
                        : ErrorCode.UNKNOWN_MESSAGE.because(
                            "No message or request has the id " + id + ", or several start so."));
    return mail.transfers().fetch(source, wanted);
  }

  private void look(Supplier<Optional<Source>> lookup) {
    try {
      lookup.get().ifPresent(source -> found.putIfAbsent(source.id(), source));
    } catch (RollcallException e) {
      trouble = trouble == null ? e : trouble;
    }
  }
}
