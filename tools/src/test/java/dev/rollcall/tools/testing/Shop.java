package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.swarm.Observation;
import java.util.List;

/** The project {@code shop}, which Bob runs, and in which his agent is {@code lead}. */
public final class Shop {
  private final Project project;
  private final Agent lead;
  private final Swarm swarm;

  public Shop(Correspondent bob) {
    bob.client().home().rename("bob");
    Projects projects = Projects.of(bob.client());
    projects.create("shop");
    project = projects.named("shop");
    swarm = Swarms.of(bob.client()).named("shop");
    lead = projects.join("shop", Joining.as("lead"));
  }

  public User admit(User user) {
    project.invite(user.name(), user.key(), Member.Role.MEMBER);
    return user;
  }

  public Project project() {
    return project;
  }

  public Agent lead() {
    return lead;
  }

  public AgentInfo agent(String name) {
    List<AgentInfo> agents = project.agents();
    assertThat(agents).extracting(AgentInfo::name).contains(name);
    return agents.stream().filter(agent -> agent.name().equals(name)).findAny().orElseThrow();
  }

  /** An agent as a controller sees it, once the project has a swarm. */
  public Observation observe(String name) {
    return swarm.observe().agents().stream()
        .filter(agent -> agent.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  public void awaitState(String name, AgentInfo.State state) {
    Correspondent.eventually(() -> assertThat(agent(name).state()).isEqualTo(state));
  }
}
