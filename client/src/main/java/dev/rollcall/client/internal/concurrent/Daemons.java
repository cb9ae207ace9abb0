package dev.rollcall.client.internal.concurrent;

import java.util.concurrent.ThreadFactory;

/** Makes threads that keep no program from ending. */
public record Daemons(String name) implements ThreadFactory {
  @Override
  public Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "rollcall-" + name);
    thread.setDaemon(true);
    return thread;
  }

  public void start(Runnable task) {
    newThread(task).start();
  }
}
