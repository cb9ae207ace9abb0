package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "agents",
    header = "List a project's agents.",
    footer = {"  rollcall agents shop", "  rollcall agents shop --json"})
public final class AgentsCommand extends ProjectAction implements Shortcut {
  private static final int HOLDS_SHOWN = 4;

  @Mixin private ProjectOption.OrArgument chosen = new ProjectOption.OrArgument();

  @Override
  public boolean take(List<String> words) {
    return chosen.take(words);
  }

  @Override
  void run(Projects projects, Context context) {
    Project project = namedOrOwn(projects, chosen.name());
    List<AgentInfo> agents = project.agents();
    Table table = new Table("AGENT", "OWNER", "STATE", "SEEN", "HOLDS", "CAPABILITIES", "CARD");
    agents.forEach(
        it ->
            table.row(
                it.name(),
                it.serves() == null ? it.owner() : it.owner() + ", for " + it.serves(),
                state(it),
                Units.ago(it.ageMs()),
                holds(it),
                String.join(" ", it.caps()),
                Terminal.excerpt(it.card(), 60)));
    context.printList(agents, table, "Nobody has joined yet. See `rollcall join`.");
    // Reading the members is what finds a changed key.
    project.members();
    ProjectCommand.reportChangedKeys(project, context);
  }

  /** Such as "idle, silent" or "active, wakeable, asks: May it use Bash?". */
  private static String state(AgentInfo agent) {
    return agent.state()
        + (agent.silent() ? ", silent" : "")
        + (agent.wakeable() ? ", wakeable" : "")
        + (agent.prompt() == null ? "" : ", asks: " + Terminal.excerpt(agent.prompt(), 60));
  }

  static String holds(AgentInfo agent) {
    return Units.firstOf(agent.holds().stream().map(Text::shortId).toList(), HOLDS_SHOWN, " ");
  }
}
