package dev.rollcall.broker.internal.attachments;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Uploads and downloads, one chunk a request, so that a file needs no more memory than mail does.
 * Files count with their sender's mail, but never keep mail out.
 */
public record AttachmentRoutes(
    Database database, MailStore mail, MailLimits limits, InstantSource clock) {
  private static final int LIST_BYTES = 4096;

  private record Announced(String id, long size) {}

  public AttachmentRoutes {
    database.migrate(AttachmentStore.LAYER, AttachmentStore.SCHEMA);
  }

  public void addTo(Router router) {
    router
        .supports(Feature.ATTACHMENTS)
        .post("/attachments", Access.LOGIN, LIST_BYTES, this::begin)
        .post("/attachments/discard", Access.LOGIN, LIST_BYTES, this::discard)
        .post("/attachments/{id}/{chunk}", Access.LOGIN, ChunkCipher.SEALED_CHUNK_BYTES, this::put)
        .get(
            "/attachments/{id}/{chunk}",
            Access.LOGIN,
            request -> database.read(sql -> chunk(request, store(sql), null)));
  }

  /**
   * Answers a request whose path has {@code id} and {@code chunk}.
   *
   * @param project of which the caller is a member, or null for the files of mail
   */
  public static Reply chunk(Request request, AttachmentStore store, @Nullable String project)
      throws SQLException {
    // Counted before it is read, since many readers may wait for the database at once.
    request.reserve(ChunkCipher.SEALED_CHUNK_BYTES);
    return Reply.of(
        200, "application/octet-stream", store.chunk(idIn(request), numberIn(request), project));
  }

  /** Deletes all that is overdue. */
  public CompletableFuture<Boolean> sweep() {
    return database
        .read(sql -> store(sql).overdue().isPresent())
        .thenCompose(
            any ->
                any
                    ? database
                        .transact(AttachmentStore.LAYER, sql -> store(sql).sweepOne())
                        .thenCompose(swept -> sweep())
                    : CompletableFuture.completedFuture(true));
  }

  /** Makes room for all the files or none, and answers with the chunks that each still lacks. */
  private CompletionStage<Reply> begin(Request request) {
    Pubkey uploader = request.caller().requireKey();
    String account = request.caller().account();
    JsonNode json = request.json();
    List<Announced> files =
        Attachment.requireFew(
            json.path("files").valueStream().map(AttachmentRoutes::announced).toList());
    long expires =
        Math.min(
            Json.integer(json, "expires", 0),
            clock.millis() + Limits.MAX_TTL_MS + Limits.CLOCK_SKEW_MS);
    return mail.bytesBySender()
        .thenCompose(
            sent ->
                database.transact(
                    AttachmentStore.LAYER,
                    sql -> {
                      AttachmentStore store = store(sql);
                      boolean grew = false;
                      List<List<Integer>> missing = new ArrayList<>();
                      for (Announced file : files) {
                        grew |= store.begin(file.id, file.size, uploader, account);
                        missing.add(store.missing(file.id, file.size));
                        if (expires > 0) {
                          store.keepForMail(file.id, expires);
                        }
                      }
                      if (grew) {
                        requireRoom(store, account, sent);
                      }
                      return Reply.json(Map.of("missing", missing));
                    }));
  }

  private void requireRoom(AttachmentStore store, String account, Map<String, Long> mailBytes)
      throws SQLException {
    long own = store.bytesOf(account) + mailBytes.getOrDefault(account, 0L);
    if (own > limits.bytesPerSender() && limits.bytesPerSender() < limits.bytes()) {
      throw ErrorCode.RATE_LIMITED.because(
          "One account may have %d bytes of attachments and unread mail on this broker, half of its --storage-cap, and these files would make it %d. Attach less, or wait until earlier ones expire."
              .formatted(limits.bytesPerSender(), own));
    }
    if (store.bytesOf(null) + mailBytes.values().stream().mapToLong(Long::longValue).sum()
        > limits.bytes()) {
      throw ErrorCode.STORAGE_FULL.because(
          "The broker has no room for these files within its %d bytes. Attach less, or have its operator run `rollcall access usage` or raise --storage-cap."
              .formatted(limits.bytes()));
    }
  }

  private CompletionStage<Reply> put(Request request) {
    Pubkey uploader = request.caller().requireKey();
    String id = idIn(request);
    return database
        .transact(
            AttachmentStore.lockOf(id),
            sql -> store(sql).put(id, numberIn(request), request.body(), uploader))
        .thenApply(stored -> Reply.noContent());
  }

  private CompletionStage<Reply> discard(Request request) {
    Pubkey uploader = request.caller().requireKey();
    List<String> ids = Attachment.idsIn(request.json());
    return database.transact(
        AttachmentStore.LAYER,
        sql -> {
          for (String id : ids) {
            store(sql).discard(id, uploader);
          }
          return Reply.noContent();
        });
  }

  private AttachmentStore store(Sql sql) {
    return new AttachmentStore(sql, clock.millis());
  }

  private static Announced announced(JsonNode file) {
    long size = Json.integer(file, "size");
    if (size < 0 || size > Attachment.MAX_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "An attachment has from 0 to " + Attachment.MAX_BYTES + " bytes (100 MiB).");
    }
    return new Announced(Envelope.requireId(Json.text(file, "id")), size);
  }

  private static String idIn(Request request) {
    return Envelope.requireId(request.parameter("id"));
  }

  private static int numberIn(Request request) {
    String number = request.parameter("chunk");
    if (!number.matches("[0-9]{1,4}")) {
      throw ErrorCode.BAD_REQUEST.because("Chunks are numbered from 0.");
    }
    return Integer.parseInt(number);
  }
}
