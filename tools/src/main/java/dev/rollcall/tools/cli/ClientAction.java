package dev.rollcall.tools.cli;

import dev.rollcall.client.Rollcall;
import java.io.IOException;

/** A command that opens the caller's session, does one thing with it, and closes it. */
public abstract class ClientAction implements Action {
  protected abstract void run(Rollcall client, Context context)
      throws IOException, InterruptedException;

  protected Rollcall open(Context context) {
    return context.client().open();
  }

  @Override
  public final int run(Context context) throws IOException, InterruptedException {
    try (Rollcall client = open(context)) {
      run(client, context);
      return Exit.OK;
    }
  }
}
