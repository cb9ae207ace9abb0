package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.time.Duration;
import java.util.Set;

/** The library, in a JVM that has run it before. */
final class Calls extends Script {
  Calls() {
    super(2, 5);
    mail();
    members();
    pool();
    swarm();
  }

  private void mail() {
    time("`open`, `close`", site -> site.session("brief").open().close());
    time("`start`, `close`", site -> site.session("brief").start().close());
    time("`discover()`", site -> site.client.discover());
    time("`send()`", site -> site.id = site.client.send("peer-1#api", Prose.message(1)).id());
    time("`status()`", site -> site.client.status(site.id));
    time("`resend()`", site -> site.client.resend(site.id, null));
    time("`send()` to an agent", site -> site.client.send(Draft.of("web/agent-7", "Which?")));
    time("`undelivered()`", site -> site.client.undelivered());
    time("`history()`", site -> site.client.history(null, "", 100));
    time("`history()` of a peer", site -> site.client.history("peer-7", "", 100));
    time("`history()` of an agent", site -> site.client.history("web/agent-7", "", 100));
    time("`history()`, searching in vain", site -> site.client.history(null, "größe nie", 100));
    time("`peek()`", site -> site.client.peek());
    time("`unread()`", site -> site.client.unread(Set.of(Message.Kind.TEXT)));
    time("`take()` of one", site -> site.client.take(1, 1).close());
    time("`sync()`", site -> site.client.sync());
    time("`fetch()` of nothing", site -> site.client.fetch());
    time("`checkRelays()`", site -> site.client.checkRelays());
    time("`Pairing.requests()`", site -> site.client.pairing().requests());
  }

  private void members() {
    Pubkey guest = SigningKey.generate().pubkey();
    time("`Peers.add()`", site -> site.client.home().peers().add("guest", guest));
    time("`Peers.remove()`", site -> site.client.home().peers().remove("guest"));
    time("`Projects.create()`", site -> site.projects.create("brief"));
    time("`Project.delete()`", site -> site.projects.named("brief").delete());
    time("`invite()`", site -> site.project.invite("guest", guest, Member.Role.MEMBER));
    time("`Project.remove()`", site -> site.project.remove("guest"));
    time("`changedKeys()`", site -> site.project.changedKeys());
    time(
        "`join()`, in a new session",
        site -> {
          try (Rollcall guestSession =
              Rollcall.builder().home(site.client.home()).session("guest").open()) {
            Projects.of(guestSession).join("web", Joining.as("guest"));
          }
        });
    time("`Project.release()`", site -> site.project.release("guest"));
    time("`agents()`", site -> site.project.agents());
    time("`events()`", site -> site.project.events(null, event -> {}));
    time("`watch()`, `close`", site -> site.agent.watch(null, event -> {}).close());
    time("`Agent.resume()`", site -> site.agent.resume());
  }

  private void pool() {
    time("`post()`", Site::postRequest);
    time("`request()`", site -> site.agent.request(site.id));
    time("`claim()`", site -> site.agent.claim(site.id));
    time("`renew()`", site -> site.agent.renew(site.id));
    time("`release()`", site -> site.agent.release(site.id));
    time("`cancel()`", site -> site.agent.cancel(site.id));
    untimed(Site::postRequest);
    untimed(site -> site.agent.claim(site.id));
    time("`complete()`", site -> site.agent.complete(site.id, Prose.message(2)));
    time("`collect()`", site -> site.agent.collect());
    time("`await()`, with mail waiting", Calls::await);
    time("`offers()`, with none", site -> site.agent.offers(3));
    time("`requests()`, the open ones", site -> site.agent.requests(WorkRequest.State.OPEN));
  }

  private void swarm() {
    time("`reportBottleneck()`", site -> swarmOf(site).reportBottleneck("reviews"));
    time("`setQuota()`", site -> swarmOf(site).setQuota(0));
    time("`Swarm.hold()`", site -> swarmOf(site).hold());
    time("`Swarm.stop()`", site -> swarmOf(site).stop());
    time("`Swarm.resume()`", site -> swarmOf(site).resume());
  }

  private static Swarm swarmOf(Site site) {
    return Swarms.of(site.client).named("web");
  }

  private static void await(Site site) {
    try {
      assertThat(site.agent.await(Duration.ZERO)).isNotEqualTo(Wake.TIMEOUT);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
