package dev.rollcall.client.internal.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Peers;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** The rules for what identities and peers are called. */
public final class Names {
  private static final int CLAIMED_CHARS = 46;

  private Names() {}

  /** Returns the name without the spaces around it. */
  public static String require(String name) {
    String stripped = Naming.strip(name);
    if (!Naming.VALID.matcher(stripped).matches() || Naming.fold(name).equals(Peers.SELF)) {
      throw ErrorCode.BAD_NAME.because(
          "A name is 1 to "
              + Naming.MAX_CHARS
              + " visible characters without # or /, does not start with - or @, and is not \"self\".");
    }
    return stripped;
  }

  /** A stranger's own name, cut down to one short word that is safe to show and to type. */
  public static String sanitize(String claimed) {
    String word =
        claimed
            .codePoints()
            .limit(CLAIMED_CHARS)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
            .toString()
            .replaceAll("[^\\p{L}\\p{N}\\p{M}._]+", "-")
            .replaceAll("^-|-$", "");
    return word.isEmpty() || Naming.fold(word).equals(Peers.SELF) ? "unnamed" : word;
  }

  /** A name that tells this key from another that has the plain name. */
  public static String qualified(String name, Pubkey key) {
    return sanitize(name) + "-" + key.toString().substring(0, Naming.MAX_CHARS - CLAIMED_CHARS - 1);
  }

  /** The name that a mistyped one most likely meant. */
  public static Optional<String> nearest(String typed, List<String> names) {
    String wanted = Naming.fold(typed);
    LevenshteinDistance withinTwo = new LevenshteinDistance(2);
    return names.stream()
        .filter(name -> withinTwo.apply(wanted, Naming.fold(name)) >= 0)
        .min(Comparator.comparing(name -> withinTwo.apply(wanted, Naming.fold(name))))
        .or(() -> names.stream().filter(name -> Naming.fold(name).startsWith(wanted)).findFirst());
  }

  public static String ofThisMachine() {
    return sanitize(System.getProperty("user.name") + "-" + hostName().split("\\.", 2)[0]);
  }

  /** Java's only way to the name also resolves it, which waits for a silent DNS server. */
  private static String hostName() {
    Path linux = Path.of("/proc/sys/kernel/hostname");
    try (InputStream name =
        Files.isReadable(linux)
            ? Files.newInputStream(linux)
            : new ProcessBuilder("hostname").start().getInputStream()) {
      return new String(name.readAllBytes(), UTF_8).strip();
    } catch (IOException nameless) {
      return "";
    }
  }
}
