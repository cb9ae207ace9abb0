package dev.rollcall.client.internal.attachments;

import static java.nio.file.StandardOpenOption.WRITE;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.concurrent.Pipeline;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;

/**
 * The sealed form of each file that is on its way, in the home. Every upload reads this copy, so a
 * file may change or go once it is attached, and no key ever seals twice.
 */
public record SealedCopies(PrivateFolder folder) {
  /** Checks every file before it reads any, and seals all or none. */
  public List<Attachment> seal(List<Path> files) {
    List<Long> sizes = Attachment.requireFew(files).stream().map(SealedCopies::sizeOf).toList();
    List<Attachment> sealed = new ArrayList<>();
    try {
      for (int i = 0; i < files.size(); i++) {
        sealed.add(seal(files.get(i), sizes.get(i)));
      }
      return sealed;
    } catch (RuntimeException e) {
      delete(sealed);
      throw e;
    }
  }

  /** For when the copies are all there is. */
  public void sync(List<Attachment> files) {
    for (Attachment file : files) {
      try (FileChannel copy = FileChannel.open(pathOf(file), WRITE)) {
        copy.force(true);
      } catch (IOException e) {
        throw PrivateFolder.unusable(pathOf(file), e);
      }
    }
  }

  public void delete(List<Attachment> files) {
    files.forEach(file -> Afterwards.attempt(() -> folder.delete(file.id())));
  }

  /** Deletes the copies that the test picks, by their id and the time of their sealing. */
  public void deleteIf(BiPredicate<String, Long> test) {
    for (File copy : Objects.requireNonNullElse(folder.path().toFile().listFiles(), new File[0])) {
      if (test.test(copy.getName(), copy.lastModified())) {
        Afterwards.attempt(() -> folder.delete(copy.getName()));
      }
    }
  }

  boolean has(Attachment file) {
    return pathOf(file).toFile().length()
        == file.size() + (long) ChunkCipher.chunks(file.size()) * ChunkCipher.TAG_BYTES;
  }

  byte[] chunk(Attachment file, int number) {
    byte[] chunk = new byte[ChunkCipher.plainBytes(file.size(), number) + ChunkCipher.TAG_BYTES];
    try (RandomAccessFile copy = new RandomAccessFile(pathOf(file).toFile(), "r")) {
      copy.seek((long) number * ChunkCipher.SEALED_CHUNK_BYTES);
      copy.readFully(chunk);
      return chunk;
    } catch (IOException e) {
      throw PrivateFolder.unusable(pathOf(file), e);
    }
  }

  private Attachment seal(Path file, long size) {
    String id = Envelope.newId();
    String key = Hex.random(32);
    ChunkCipher cipher = new ChunkCipher(key, size);
    MessageDigest hash = Hex.newSha256();
    try (InputStream in = Files.newInputStream(file);
        OutputStream out = Files.newOutputStream(folder.touch(id))) {
      Pipeline.run(
          ChunkCipher.chunks(size),
          number -> {
            byte[] plain = read(in, ChunkCipher.plainBytes(size, number), file);
            hash.update(plain);
            return () -> cipher.seal(number, plain);
          },
          chunk -> write(out, chunk, folder.path()));
      return new Attachment(
          id, file.getFileName().toString(), size, key, HexFormat.of().formatHex(hash.digest()));
    } catch (IOException | RollcallException e) {
      Afterwards.attempt(() -> folder.delete(id));
      throw e instanceof IOException failure
          ? PrivateFolder.unusable(file, failure)
          : (RollcallException) e;
    }
  }

  static void write(OutputStream out, byte[] bytes, Path place) {
    try {
      out.write(bytes);
    } catch (IOException e) {
      throw PrivateFolder.unusable(place, e);
    }
  }

  /** A log that grows meanwhile is sent as long as it was at first. */
  private static byte[] read(InputStream in, int bytes, Path file) {
    byte[] plain = new byte[bytes];
    try {
      if (in.readNBytes(plain, 0, bytes) < bytes) {
        throw new IOException("it became shorter while it was read");
      }
      return plain;
    } catch (IOException e) {
      throw PrivateFolder.unusable(file, e);
    }
  }

  private static long sizeOf(Path file) {
    BasicFileAttributes attributes;
    try {
      attributes = Files.readAttributes(file, BasicFileAttributes.class);
    } catch (IOException e) {
      throw PrivateFolder.unusable(file, e);
    }
    if (!attributes.isRegularFile()) {
      throw ErrorCode.BAD_FILE.because(
          "Only files can be attached, and "
              + file
              + (attributes.isDirectory()
                  ? " is a folder. Pack it into an archive."
                  : " is a pipe or a device. Save it to a file."));
    }
    if (attributes.size() > Attachment.MAX_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "An attachment may have %d bytes (100 MiB) at most, and %s has %d. Nothing was sent."
              .formatted(Attachment.MAX_BYTES, file, attributes.size()));
    }
    return attributes.size();
  }

  private Path pathOf(Attachment file) {
    return folder.path().resolve(file.id());
  }
}
