package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.CommandHooks;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A program that runs agents: how Rollcall gets into its settings, and knows it when it runs. */
public abstract class Host {
  private final String name;
  private final HostFolder folder;
  private final String nextStep;

  Host(String name, HostFolder folder, String nextStep) {
    this.name = name;
    this.folder = folder;
    this.nextStep = nextStep;
  }

  /** What commands and the roster call it, and the name of its program. */
  public final String name() {
    return name;
  }

  /** What it calls itself in MCP's handshake, if that is enough to serve it. */
  @Nullable String clientName() {
    return null;
  }

  /** Where it keeps its settings. */
  final Path folder(Context context) {
    return folder.path(context);
  }

  public abstract List<FileChange> install(Context context) throws IOException;

  public abstract List<FileChange> uninstall(Context context) throws IOException;

  /** The command that its settings start as our server, or "" if they have none. */
  public abstract String installedLauncher(Context context) throws IOException;

  /** What in the person's own settings keeps an installed Rollcall from working in full. */
  public List<String> obstacles(Context context) throws IOException {
    return List.of();
  }

  /** What the person does after installing. */
  final String nextStep() {
    return nextStep;
  }

  /** The host that started this server, given the link that our plugin chose, if it has one. */
  public abstract RunningHost running(Context context, @Nullable String link);

  /**
   * In {@code rollcall hook}: the link of the session's server, if the host runs such hooks. The
   * input's start may name it.
   */
  public @Nullable String linkForHook(Context context, String inputStart) {
    return null;
  }

  /** In {@code rollcall hook}: whether this one may stay in the background, to bring a wake. */
  public boolean letsHookWait(Context context) {
    return false;
  }

  /** The handlers that run {@code rollcall hook} for it. */
  final CommandHooks hooks(Context context) {
    return new CommandHooks(new Launcher(context), name);
  }
}
