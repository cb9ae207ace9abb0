package dev.rollcall.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that a command knows of its surroundings, so that tests can supply their own.
 *
 * @param env the caller's environment, with {@code --as} folded in as {@code ROLLCALL_SESSION}
 * @param cwd what relative paths are resolved against
 * @param json whether {@code --json} was given
 */
public record Context(
    Map<String, String> env,
    Path cwd,
    InstantSource clock,
    InputStream in,
    OutputStream out,
    PrintStream err,
    StopRequest stop,
    boolean json) {
  private static final String SESSION = "ROLLCALL_SESSION";

  /** Stands for a working folder that is gone. Nothing is in it, and nothing can be made there. */
  private static final Path REMOVED = Path.of("/dev/null/removed-folder");

  /** This process's own surroundings. */
  public static Context ofProcess(StopRequest stop) {
    PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    System.setErr(err);
    return new Context(
        callersEnvironment(),
        Boolean.getBoolean("rollcall.folder.removed") ? REMOVED : Path.of("").toAbsolutePath(),
        InstantSource.system(),
        System.in,
        new FileOutputStream(FileDescriptor.out),
        err,
        stop,
        false);
  }

  /** The launcher sets a locale for Java's sake, which the programs we start should not inherit. */
  private static Map<String, String> callersEnvironment() {
    String locale = System.getProperty("rollcall.locale");
    if (locale == null) {
      return System.getenv();
    }
    Map<String, String> env = new HashMap<>(System.getenv());
    env.remove("LC_ALL");
    if (!locale.isEmpty()) {
      env.put("LC_ALL", locale);
    }
    return Collections.unmodifiableMap(env);
  }

  /** The same surroundings under the shared options. */
  public Context with(boolean asJson, @Nullable String session) {
    Map<String, String> changed = env;
    if (session != null) {
      changed = new HashMap<>(env);
      changed.put(SESSION, session);
    }
    return new Context(changed, cwd, clock, in, out, err, stop, asJson);
  }

  /** A variable's value; an empty one counts as unset. */
  public @Nullable String variable(String name) {
    return HomeLocation.variable(env, name).orElse(null);
  }

  /** The caller's own session, from {@code --as} or {@code ROLLCALL_SESSION}. */
  public @Nullable String session() {
    return variable(SESSION);
  }

  /** The caller's own session, or else the one that commands share. */
  public String sessionOrShared() {
    String own = session();
    return own == null || own.equals(Rollcall.SHARED_SESSION) ? home().sharedSession() : own;
  }

  public Home home() {
    return Home.from(env);
  }

  /** A client in these surroundings, to {@code open} or {@code start}. */
  public RollcallBuilder client() {
    return Rollcall.builder()
        .home(home())
        .clock(clock)
        .folder(cwd)
        .onProgress(new TransferProgress(this));
  }

  /** The launcher as it was called, symlinks and all: a path that upgrades keep. */
  public Path launcher() {
    return cwd.resolve(System.getProperty("rollcall.launcher", "rollcall")).normalize();
  }

  /** Prints a result: as one line of JSON under {@code --json}, else in words. */
  public void print(Object forPrograms, String forPeople) {
    if (json) {
      writeLine(Text.visibleJson(Json.string(forPrograms)));
    } else {
      print(forPeople);
    }
  }

  /**
   * Prints words, made safe for a terminal, and flushes them. Empty text prints nothing.
   *
   * @throws OutputException if they could not be written
   */
  public void print(String text) {
    if (!text.isEmpty()) {
      writeLine(Text.visible(text));
    }
  }

  /** Prints a list as a JSON array or in words. An empty one is explained on stderr. */
  public void printList(List<?> items, Object forPeople, String whenEmpty) {
    print(items, json || items.isEmpty() ? "" : forPeople.toString());
    if (items.isEmpty()) {
      hint(whenEmpty);
    }
  }

  /** Prints one JSON array as its items come, so that it need not fit in memory. */
  public void printJsonArray(Consumer<Consumer<Object>> items) {
    AtomicBoolean begun = new AtomicBoolean();
    try {
      items.accept(
          item -> write((begun.getAndSet(true) ? "," : "[") + Text.visibleJson(Json.string(item))));
    } catch (RollcallException e) {
      // The array stays open, so that no parser takes a part for the whole.
      write(begun.get() ? "\n" : "");
      throw e;
    }
    writeLine(begun.get() ? "]" : "[]");
  }

  /** A note that only people need, and so is left out under {@code --json}. */
  public void hint(String text) {
    if (!json) {
      note(text);
    }
  }

  /** Says on stderr what is not a result. */
  public void note(String text) {
    err.println(Text.visible(text));
  }

  /** Runs a step that follows the result. The job is done, so a failure is only mentioned. */
  public void afterwards(Runnable step) {
    try {
      step.run();
    } catch (RollcallException e) {
      note(e.getMessage());
    }
  }

  /** An argument's text or, if it is absent or a dash, all of stdin without a byte-order mark. */
  public String textOrInput(@Nullable String argument) throws IOException {
    if (argument != null && !argument.equals("-")) {
      return argument;
    }
    byte[] bytes = in.readNBytes(Limits.TEXT_BYTES + 1);
    if (bytes.length > Limits.TEXT_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "The input is over the limit of "
              + Units.size(Limits.TEXT_BYTES)
              + ". Split it, or send a link.");
    }
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "The input is not UTF-8 text. Convert it with iconv, or encode it with base64.", e);
    }
  }

  private void writeLine(String line) {
    write(line + "\n");
  }

  private void write(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    try {
      synchronized (out) {
        out.write(bytes);
        out.flush();
      }
    } catch (IOException e) {
      throw new OutputException(e);
    }
  }
}
