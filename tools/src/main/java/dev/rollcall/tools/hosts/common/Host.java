package dev.rollcall.tools.hosts.common;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.settings.FileChange;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A program that runs agents: how Rollcall gets into its settings, and knows it when it runs. */
public interface Host {
  /** What commands and the roster call it, and the name of its program. */
  String name();

  /** What it calls itself in MCP's handshake, if that is enough to serve it. */
  default @Nullable String clientName() {
    return null;
  }

  /** Where it keeps its settings. */
  Path folder(Context context);

  List<FileChange> install(Context context) throws IOException;

  List<FileChange> uninstall(Context context) throws IOException;

  /** The command that its settings start as our server, or "" if they have none. */
  String installedLauncher(Context context) throws IOException;

  /** What in the person's own settings keeps an installed Rollcall from working in full. */
  default List<String> obstacles(Context context) throws IOException {
    return List.of();
  }

  /** What the person does after installing. */
  String nextStep();

  /** The host that started this server, given the link that our plugin chose, if it has one. */
  RunningHost running(Context context, @Nullable String link);

  /**
   * In {@code rollcall hook}: the link of the session's server, if the host runs such hooks. The
   * input's start may name it.
   */
  default @Nullable String linkForHook(Context context, String inputStart) {
    return null;
  }

  /** In {@code rollcall hook}: whether this one may stay in the background, to bring a wake. */
  default boolean letsHookWait(Context context) {
    return false;
  }
}
