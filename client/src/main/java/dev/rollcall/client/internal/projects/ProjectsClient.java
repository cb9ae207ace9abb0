package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.delivery.MailFetching;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.running.Background;

/** One session's parts, as the layers above the relay need them. */
public record ProjectsClient(
    HomeFolder home,
    Self self,
    Relays relays,
    Background background,
    Members members,
    AgentLink link,
    AgentNews news,
    NewsLoop loop,
    MailFetching attachments) {
  public ProjectLogs logs() {
    return members.logs();
  }

  /** For a poll or a stream of the caller's own. */
  public BrokerPoll newPoll() {
    return new BrokerPoll(self, relays, background);
  }

  /** A bot's token from 0.1.0 does not say which project it is for. */
  public boolean hasTokenForAnyProject() {
    return home.bot().filter(bot -> bot.project() == null).isPresent();
  }
}
