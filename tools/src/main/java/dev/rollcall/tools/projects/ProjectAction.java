package dev.rollcall.tools.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A command that visits the broker as the caller's session. */
abstract class ProjectAction extends ClientAction {
  abstract void run(Projects projects, Context context) throws IOException, InterruptedException;

  @Override
  protected final void run(Rollcall client, Context context)
      throws IOException, InterruptedException {
    run(Projects.of(client), context);
  }

  static Project namedOrOwn(Projects projects, @Nullable String name) {
    return projects.named(name != null ? name : projects.defaultProject());
  }
}
