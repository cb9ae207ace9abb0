package dev.rollcall.client;

import dev.rollcall.protocol.ErrorCode;
import java.util.List;
import okhttp3.HttpUrl;

/** How a home calls its person. {@code toString} leaves out what may be secret. */
public sealed interface Notifier {
  /** Whether it gets an item's words too, and not only who and which kind. */
  boolean withText();

  /** A program, which gets the item as JSON on stdin. No shell reads its words. */
  record Command(List<String> words, boolean withText) implements Notifier {
    public Command {
      words = List.copyOf(words);
      if (words.isEmpty() || words.get(0).isBlank()) {
        throw ErrorCode.BAD_REQUEST.because("Name the command to run.");
      }
    }

    @Override
    public String toString() {
      return "the command " + words.get(0);
    }
  }

  /** An ntfy topic or a Slack webhook, which gets a POST. */
  record Url(String url, boolean withText) implements Notifier {
    public Url {
      url = url.replace("\uFEFF", "").strip();
      if (HttpUrl.parse(url) == null) {
        throw ErrorCode.BAD_URL.because("A notifier's URL starts with https:// or http://.");
      }
    }

    @Override
    public String toString() {
      return "a URL at " + HttpUrl.get(url).host();
    }
  }
}
