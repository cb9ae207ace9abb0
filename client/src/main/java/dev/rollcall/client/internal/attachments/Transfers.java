package dev.rollcall.client.internal.attachments;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Attachments;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.concurrent.Pipeline;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Moves files between this home and a relay, a few chunks at a time. Safe for many threads. */
public final class Transfers {
  // The pauses double, and add up to about 8 seconds: enough for a broker to restart.
  private static final long FIRST_PAUSE_MS = 125;
  private static final long LAST_PAUSE_MS = 4000;

  /**
   * All that an id stands for.
   *
   * @param texts by the name that each would have as a file
   * @param relays where the files may be, in the order to try
   * @param route under which those serve them
   */
  public record Source(
      String id,
      List<Attachment> files,
      Map<String, String> texts,
      Supplier<List<Relay>> relays,
      String route) {}

  private final SealedCopies copies;
  private final Attachments.Progress progress;

  public Transfers(SealedCopies copies, Attachments.Progress progress) {
    this.progress = progress;
    this.copies = copies;
  }

  /** The start of a sentence for whoever is told of a text with files. */
  public static String howToFetch(List<Attachment> files, String id) {
    return "With %d attached %s: `rollcall fetch %s`"
        .formatted(files.size(), files.size() == 1 ? "file" : "files", Text.shortId(id));
  }

  public SealedCopies copies() {
    return copies;
  }

  /** Uploads files for a project's text. Those that the text does not take are freed again. */
  public <T> T whileUploaded(Relay relay, List<Path> paths, Function<List<Attachment>, T> post) {
    if (paths.isEmpty()) {
      return post.apply(List.of());
    }
    List<Attachment> files = copies.seal(paths);
    try {
      upload(relay, files, 0);
      return post.apply(files);
    } finally {
      copies.delete(files);
      Afterwards.attempt(() -> discard(relay, files));
    }
  }

  /**
   * Makes room at a relay, and returns the numbers of the chunks that it lacks of each file.
   *
   * @param expires until when their mail lasts, or 0 while there is none
   */
  public List<List<Integer>> announce(Relay relay, List<Attachment> files, long expires) {
    relay.require(Feature.ATTACHMENTS);
    List<?> listed =
        files.stream().map(file -> Map.of("id", file.id(), "size", file.size())).toList();
    JsonNode reply =
        relay.call(
            Relay.Call.post("/attachments", Map.of("files", listed, "expires", expires)),
            JsonNode.class);
    List<List<Integer>> missing = new ArrayList<>();
    for (Attachment file : files) {
      missing.add(
          reply
              .path("missing")
              .path(missing.size())
              .valueStream()
              .map(number -> number.asInt(-1))
              .filter(number -> number >= 0 && number < ChunkCipher.chunks(file.size()))
              .distinct()
              .toList());
    }
    return missing;
  }

  /** Sends what the relay lacks, so that it also resumes an upload. */
  public void upload(Relay relay, List<Attachment> files, long expires) {
    List<List<Integer>> missing = announce(relay, files, expires);
    for (int i = 0; i < files.size(); i++) {
      if (!missing.get(i).isEmpty()) {
        uploadChunks(relay, files.get(i), missing.get(i));
      }
    }
  }

  /** Frees the uploads that no mail or text has taken. */
  public void discard(Relay relay, List<Attachment> files) {
    relay.call(
        Relay.Call.post("/attachments/discard", Attachment.putIds(Json.object(), files)),
        Object.class);
  }

  public List<Attachments.Fetched> fetch(Source source, Attachments.Wanted wanted) {
    try (Destination destination =
        new Destination(wanted.folder(), copies.folder().path().resolveSibling("fetched"))) {
      for (Attachment file : source.files()) {
        downloadFromAny(source, file, destination);
      }
      source
          .texts()
          .forEach(
              (name, text) -> {
                if (wanted.textIf().test(text)) {
                  destination.add(name, out -> out.accept(Text.utf8(text)));
                }
              });
      return destination.finish();
    }
  }

  private void uploadChunks(Relay relay, Attachment file, List<Integer> numbers) {
    if (!copies.has(file)) {
      throw ErrorCode.UNKNOWN_ATTACHMENT.because(
          "Neither this home nor the broker still has "
              + Text.visible(file.name())
              + ". Attach it to a new message.");
    }
    AtomicLong sent =
        new AtomicLong(
            file.size()
                - numbers.stream()
                    .mapToLong(number -> ChunkCipher.plainBytes(file.size(), number))
                    .sum());
    Pipeline.run(
        numbers.size(),
        step ->
            () ->
                withRetries(
                    () -> {
                      int number = numbers.get(step);
                      relay.putChunk(
                          "/attachments/" + file.id() + "/" + number, copies.chunk(file, number));
                      return ChunkCipher.plainBytes(file.size(), number);
                    }),
        bytes -> progress.moved(file.name(), sent.addAndGet(bytes), file.size()));
  }

  /** A relay that lacks a file or spoils it keeps nobody from another's copy. */
  private void downloadFromAny(Source source, Attachment file, Destination destination) {
    RollcallException worst = null;
    for (Relay relay : source.relays().get()) {
      try {
        relay.require(Feature.ATTACHMENTS);
        destination.add(file.name(), out -> download(relay, source.route(), file, out));
        return;
      } catch (RollcallException e) {
        worst = worst == null || worst.code() == ErrorCode.UNKNOWN_ATTACHMENT ? e : worst;
      }
    }
    throw Objects.requireNonNull(worst, "A home has a relay");
  }

  private void download(Relay relay, String route, Attachment file, Consumer<byte[]> out) {
    ChunkCipher cipher = new ChunkCipher(file.key(), file.size());
    MessageDigest hash = Hex.newSha256();
    AtomicLong received = new AtomicLong();
    Pipeline.run(
        ChunkCipher.chunks(file.size()),
        number ->
            () ->
                cipher.open(
                    number, withRetries(() -> relay.chunk(route + "/" + file.id() + "/" + number))),
        plain -> {
          hash.update(plain);
          out.accept(plain);
          progress.moved(file.name(), received.addAndGet(plain.length), file.size());
        });
    if (!HexFormat.of().formatHex(hash.digest()).equals(file.sha256())) {
      throw ChunkCipher.altered();
    }
  }

  private static <T> T withRetries(Supplier<T> call) {
    for (long pauseMs = FIRST_PAUSE_MS; ; pauseMs *= 2) {
      try {
        return call.get();
      } catch (RollcallException e) {
        if (!e.mayPass() || e.code() == ErrorCode.STORAGE_FULL || pauseMs > LAST_PAUSE_MS) {
          throw e;
        }
      }
      try {
        Thread.sleep(pauseMs);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw ErrorCode.CLOSED.because("The transfer was interrupted.", e);
      }
    }
  }
}
