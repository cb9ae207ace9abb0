package dev.rollcall.tools.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A command that visits the broker as the caller's session. */
abstract class ProjectAction implements Action {
  abstract void run(Projects projects, Context context) throws IOException, InterruptedException;

  Rollcall open(Context context) {
    return context.client().open();
  }

  @Override
  public final int run(Context context) throws IOException, InterruptedException {
    try (Rollcall client = open(context)) {
      run(Projects.of(client), context);
      return Exit.OK;
    }
  }

  static Project namedOrOwn(Projects projects, @Nullable String name) {
    return projects.named(name != null ? name : projects.defaultProject());
  }
}
