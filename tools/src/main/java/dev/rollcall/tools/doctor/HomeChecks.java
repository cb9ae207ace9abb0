package dev.rollcall.tools.doctor;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** The home's folder and files. */
record HomeChecks(Context context) {
  private static final long LOW_SPACE_BYTES = 64L << 20;

  private static final long NO_SPACE_BYTES = 256L << 10;
  private static final String MEND_FOLDER =
      " Make it a folder of your own, or set ROLLCALL_HOME to one.";

  /** The files with a key, a token or mail in them. */
  private static final String SECRET_FILES = "{identity.pem,settings.json,*.db}";

  /** Without an identity, the other checks would only repeat its fault. */
  List<Check> run() {
    Check identity = Check.attempt("identity", this::identity);
    if (identity.failed()) {
      Path folder = context.home().folder();
      boolean usable = Files.isDirectory(folder) && Files.isWritable(folder);
      return List.of(usable ? identity : Check.fail("home", identity.detail() + MEND_FOLDER));
    }
    return List.of(
        Check.attempt("home", this::folder),
        identity,
        Check.attempt("peers", this::peers),
        mailUnlessRelaysFail());
  }

  private Check identity() {
    Home home = context.home();
    Pubkey key = home.pubkey();
    return Check.ok("identity", home.name() + ", key " + key);
  }

  private Check folder() throws IOException {
    Path folder = context.home().folder();
    if (!Files.isWritable(folder)) {
      return Check.fail("home", "Cannot write to " + folder + "." + MEND_FOLDER);
    }
    List<String> exposed = exposedSecrets(folder);
    if (!exposed.isEmpty()) {
      return Check.fail(
          "home",
          "%s in %s can be read by other users. Run `chmod go-rwx` on each."
              .formatted(String.join(", ", exposed), folder));
    }
    long free = Files.getFileStore(folder).getUsableSpace();
    if (free < NO_SPACE_BYTES) {
      return Check.fail(
          "home", "The disk of " + folder + " is full, so no mail can be stored. Make room there.");
    }
    return free < LOW_SPACE_BYTES
        ? Check.warn(
            "home", folder + " has only " + Units.size(free) + " free. Make room for mail.")
        : Check.ok("home", folder.toString());
  }

  private static List<String> exposedSecrets(Path folder) throws IOException {
    List<String> exposed = new ArrayList<>();
    if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, SECRET_FILES)) {
        for (Path file : files) {
          if (PosixFilePermissions.toString(Files.getPosixFilePermissions(file)).indexOf('r', 1)
              > 0) {
            exposed.add(file.getFileName().toString());
          }
        }
      }
    }
    return exposed;
  }

  private Check peers() {
    int peers = context.home().peers().list().size();
    return Check.ok(
        "peers", peers == 0 ? "None yet. `rollcall pair` adds one." : Units.count(peers, "peer"));
  }

  /** The store opens only with its relays, though it asks them nothing. */
  private Check mailUnlessRelaysFail() {
    try {
      context.home().relays();
    } catch (RollcallException e) {
      return Check.fail("relays", e.getMessage() + " Check ROLLCALL_URL and settings.json.");
    }
    return Check.attempt("mail", this::mail);
  }

  private Check mail() {
    try (Rollcall client = context.client().session(Rollcall.SHARED_SESSION).open()) {
      int unread = client.undelivered().size();
      return Check.ok(
          "mail",
          unread == 0
              ? "Nothing that was sent is unread."
              : Units.count(unread, "sent message") + " not read yet. See `rollcall status`.");
    }
  }
}
