package dev.rollcall.broker.internal.openapi;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Router;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** {@code /openapi.json}. The file is written by hand, and a test holds it to the routes. */
public final class OpenApi {
  private OpenApi() {}

  public static void addTo(Router router) {
    router.get(
        "/openapi.json", Access.ACCESS_TOKEN_OR_LOGIN, request -> supplyAsync(OpenApi::read));
  }

  private static Reply read() {
    try (InputStream file = requireNonNull(OpenApi.class.getResourceAsStream("openapi.json"))) {
      return Reply.of(200, Reply.JSON, file.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
