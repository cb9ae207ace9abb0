package dev.rollcall.client.internal.home;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Serves;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whose seats a bot's home runs, as their controller signed it. */
public record SeatOwner(HomeFolder home) {
  public void set(HomeFolder owner) {
    JsonNode word = Serves.sign(home.pubkey(), owner.identity(), owner.key());
    if (!word.equals(word())) {
      file().edit(json -> json.set("serves", word));
    }
  }

  /** Null in any other home. */
  public @Nullable JsonNode word() {
    return file().parse(json -> json.get("serves"));
  }

  /** The identity whose person this home turns to. A bot that runs no seats has none. */
  public Optional<Pubkey> person() {
    return home.isBot()
        ? Serves.verify(word()).map(Serves::identity)
        : Optional.of(home.identity());
  }

  private JsonFile file() {
    return JsonFile.versioned(home.files(), "owner.json", 1);
  }
}
