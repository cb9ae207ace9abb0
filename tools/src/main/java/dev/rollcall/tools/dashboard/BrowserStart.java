package dev.rollcall.tools.dashboard;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.system.OperatingSystem;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Opens a link in the person's browser. Every user of a machine can read a command's arguments, so
 * the browser is given an owner-only file that leads to the link.
 */
final class BrowserStart implements AutoCloseable {
  private static final String REDIRECT =
      """
      <!doctype html>
      <title>Rollcall</title>
      <meta http-equiv="refresh" content="0;url=%1$s">
      <a href="%1$s">Open the dashboard</a>
      """;

  private final Context context;
  private volatile @Nullable Path redirect;

  BrowserStart(Context context) {
    this.context = context;
  }

  void open(String link) {
    String opener = opener();
    if (opener == null) {
      return;
    }
    try {
      Path file = Files.createTempFile(context.home().folder(), "dashboard", ".html");
      redirect = file;
      Files.writeString(file, REDIRECT.formatted(link));
      ProcessBuilder browser =
          Programs.builder(List.of(opener, file.toUri().toString()), context.cwd(), context.env());
      browser.redirectOutput(Redirect.DISCARD).redirectError(Redirect.DISCARD);
      browser.start().getOutputStream().close();
    } catch (IOException e) {
      context.note("Open the link yourself: no browser could be started. " + e.getMessage());
    }
  }

  /** Removes the file. */
  @Override
  public void close() {
    Path file = redirect;
    try {
      if (file != null) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      context.note(Failures.asProblem(e).getMessage());
    }
  }

  /** Null without a display, where xdg-open would start a text browser that cannot run the page. */
  private @Nullable String opener() {
    String chosen = context.variable("BROWSER");
    OperatingSystem system = OperatingSystem.current();
    if (chosen != null) {
      return chosen;
    }
    if (system == OperatingSystem.MAC) {
      return "open";
    }
    if (system == OperatingSystem.WINDOWS) {
      return "explorer";
    }
    boolean display =
        context.variable("DISPLAY") != null || context.variable("WAYLAND_DISPLAY") != null;
    return display ? "xdg-open" : null;
  }
}
