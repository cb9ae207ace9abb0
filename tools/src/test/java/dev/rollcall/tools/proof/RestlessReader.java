package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Hangs up on an event stream every few events, and resumes as a browser does. */
final class RestlessReader {
  private static final int EVENTS_AT_ONCE = 25;

  private final List<Long> ids = Collections.synchronizedList(new ArrayList<>());
  private final URI stream;
  private final String handle;

  RestlessReader(URI stream, String handle) {
    this.stream = stream;
    this.handle = handle;
  }

  List<Long> ids() {
    return List.copyOf(ids);
  }

  long lastId() {
    return ids.isEmpty() ? 0 : ids.get(ids.size() - 1);
  }

  void readSome() {
    try {
      HttpURLConnection call = (HttpURLConnection) stream.toURL().openConnection(Proxy.NO_PROXY);
      call.setRequestProperty("Authorization", "Bearer " + handle);
      call.setRequestProperty("Last-Event-ID", Long.toString(lastId()));
      call.setReadTimeout(1000);
      try {
        assertThat(call.getResponseCode()).isIn(200, 502, 503);
        new BufferedReader(new InputStreamReader(call.getInputStream(), UTF_8))
            .lines()
            .filter(line -> line.startsWith("id: "))
            .limit(EVENTS_AT_ONCE)
            .forEach(line -> ids.add(Long.valueOf(line.substring("id: ".length()))));
      } finally {
        call.disconnect();
      }
    } catch (IOException | UncheckedIOException cutOffOrQuiet) {
      // The next call resumes.
    }
  }
}
