package dev.rollcall.client;

import dev.rollcall.protocol.Invite;
import java.nio.file.Path;
import java.time.InstantSource;

/** Settings for a session. None is required. */
public interface RollcallBuilder {
  /** By default {@link Home#standard}. */
  RollcallBuilder home(Home home);

  /**
   * By default {@code ROLLCALL_SESSION}; else a new UUID for {@link #start}, and {@code cli} for
   * {@link #open}.
   */
  RollcallBuilder session(String id);

  /** Uses this relay in place of the home's. Call it again for several. */
  RollcallBuilder relay(String url);

  RollcallBuilder relay(Invite invite);

  /** What the session is working on. Like the folder, everyone on the relay can read it. */
  RollcallBuilder summary(String summary);

  /** Where the session works; by default the current folder. */
  RollcallBuilder folder(Path folder);

  /**
   * The program that the agent runs in, and whether mail wakes it there. Such a session finds none
   * of the person's own mail in the history.
   */
  RollcallBuilder host(String host, boolean wakeable);

  RollcallBuilder clock(InstantSource clock);

  /**
   * Keeps mail, seen ids, and what it learns of sessions and projects in memory, so that they end
   * with this object.
   */
  RollcallBuilder inMemory();

  /**
   * Takes each message of a started session, in order, on one thread. A message on which it throws
   * stays unread for the session's next process, and the rest go on.
   */
  RollcallBuilder onMessage(MessageHandler handler);

  /** Runs when a started session has new unread mail, without taking it. */
  RollcallBuilder onArrival(Runnable onArrival);

  /** By default trouble is logged. */
  RollcallBuilder listener(RelayListener listener);

  /** Hears how far each attached file has come, those of projects included. */
  RollcallBuilder onProgress(Attachments.Progress progress);

  /**
   * Becomes present: announces itself and takes mail until it is closed. It waits briefly to be
   * listed, and starts even if no relay answers.
   */
  Rollcall start();

  /** Visits, as a command does: it is never listed, and talks to relays only when called. */
  Rollcall open();
}
