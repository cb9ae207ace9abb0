package dev.rollcall.tools;

import dev.rollcall.tools.bench.BenchCommand;
import dev.rollcall.tools.broker.AccessCommand;
import dev.rollcall.tools.broker.BackupCommand;
import dev.rollcall.tools.broker.BrokerCommand;
import dev.rollcall.tools.broker.InviteCommand;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.RawAction;
import dev.rollcall.tools.dashboard.DashboardCommand;
import dev.rollcall.tools.doctor.DoctorCommand;
import dev.rollcall.tools.hook.HookCommand;
import dev.rollcall.tools.hosts.InstallCommand;
import dev.rollcall.tools.identity.DeviceCommand;
import dev.rollcall.tools.identity.InitCommand;
import dev.rollcall.tools.identity.WhoamiCommand;
import dev.rollcall.tools.inbox.InboxCommand;
import dev.rollcall.tools.inbox.ListenCommand;
import dev.rollcall.tools.inbox.StatusCommand;
import dev.rollcall.tools.localbroker.LocalBrokerCommand;
import dev.rollcall.tools.mcp.McpCommand;
import dev.rollcall.tools.person.AttentionCommand;
import dev.rollcall.tools.person.NotifyCommand;
import dev.rollcall.tools.projects.AgentsCommand;
import dev.rollcall.tools.projects.AskCommand;
import dev.rollcall.tools.projects.BoardCommand;
import dev.rollcall.tools.projects.BotCommand;
import dev.rollcall.tools.projects.BroadcastCommand;
import dev.rollcall.tools.projects.ClaimCommand;
import dev.rollcall.tools.projects.EventsCommand;
import dev.rollcall.tools.projects.FetchCommand;
import dev.rollcall.tools.projects.JoinCommand;
import dev.rollcall.tools.projects.ProjectCommand;
import dev.rollcall.tools.projects.RequestCommand;
import dev.rollcall.tools.projects.RequestsCommand;
import dev.rollcall.tools.projects.ReservationsCommand;
import dev.rollcall.tools.projects.ReserveCommand;
import dev.rollcall.tools.projects.WaitCommand;
import dev.rollcall.tools.relay.DiscoverCommand;
import dev.rollcall.tools.relay.HistoryCommand;
import dev.rollcall.tools.relay.PairCommand;
import dev.rollcall.tools.relay.PeerCommand;
import dev.rollcall.tools.relay.SendCommand;
import dev.rollcall.tools.startup.PrepareCommand;
import dev.rollcall.tools.swarm.ControllerCommand;
import dev.rollcall.tools.swarm.PresenceCommand;
import dev.rollcall.tools.swarm.SwarmCommand;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table of commands, in the order of the help. Only the one invoked is loaded. */
enum Commands {
  // Mail
  SEND(Topic.MAIL),
  ASK(Topic.MAIL),
  INBOX(Topic.MAIL),
  LISTEN(Topic.MAIL),
  DISCOVER(Topic.MAIL),
  STATUS(Topic.MAIL),
  RESEND(Topic.MAIL),
  FETCH(Topic.MAIL),
  HISTORY(Topic.MAIL),

  // Identity and peers
  WHOAMI(Topic.PEERS),
  PAIR(Topic.PEERS),
  PEER(Topic.PEERS),
  DEVICE(Topic.PEERS),
  INIT(Topic.PEERS),

  // The person
  ATTENTION(Topic.PERSON),
  ANSWER(Topic.PERSON),
  NOTIFY(Topic.PERSON),

  // Agent hosts
  INSTALL(Topic.HOSTS),
  UNINSTALL(Topic.HOSTS),
  MCP(Topic.HOSTS),
  HOOK(Topic.HOSTS),
  // Projects
  PROJECT(Topic.PROJECTS),
  BOT(Topic.PROJECTS),
  JOIN(Topic.PROJECTS),
  LEAVE(Topic.PROJECTS),
  AGENTS(Topic.PROJECTS),
  BOARD(Topic.PROJECTS),
  REQUEST(Topic.PROJECTS),
  REQUESTS(Topic.PROJECTS),
  CLAIM(Topic.PROJECTS),
  RENEW_CLAIM(Topic.PROJECTS),
  RELEASE(Topic.PROJECTS),
  COMPLETE(Topic.PROJECTS),
  CANCEL(Topic.PROJECTS),
  REASSIGN(Topic.PROJECTS),
  BROADCAST(Topic.PROJECTS),
  UNPIN(Topic.PROJECTS),
  RESERVE(Topic.PROJECTS),
  UNRESERVE(Topic.PROJECTS),
  RESERVATIONS(Topic.PROJECTS),
  WAIT(Topic.PROJECTS),
  EVENTS(Topic.PROJECTS),
  WATCH(Topic.PROJECTS),

  // Swarms
  SWARM(Topic.SWARMS),
  CONTROLLER(Topic.SWARMS),
  PRESENCE(Topic.SWARMS),

  // Operating
  BROKER(Topic.OPERATING),
  LOCAL_BROKER(Topic.OPERATING),
  INVITE(Topic.OPERATING),
  ACCESS(Topic.OPERATING),
  BACKUP(Topic.OPERATING),
  RESTORE(Topic.OPERATING),
  MIGRATE(Topic.OPERATING),
  PREPARE(Topic.OPERATING),
  BENCH(Topic.OPERATING),
  DASHBOARD(Topic.OPERATING),
  DOCTOR(Topic.OPERATING),
  COMPLETION(Topic.OPERATING);

  /** The headings of the help. */
  enum Topic {
    MAIL("Mail"),
    PEERS("Identity and peers"),
    PERSON("The person"),
    HOSTS("Agent hosts"),
    PROJECTS("Projects"),
    SWARMS("Swarms"),
    OPERATING("Operating");

    final String heading;

    Topic(String heading) {
      this.heading = heading;
    }
  }

  final Topic topic;

  Commands(Topic topic) {
    this.topic = topic;
  }

  /** An {@link Action}, a group of them, or a {@link RawAction}; each is annotated for Picocli. */
  Object create() {
    return switch (this) {
      case SEND -> new SendCommand();
      case ASK -> new AskCommand();
      case INBOX -> new InboxCommand();
      case LISTEN -> new ListenCommand();
      case DISCOVER -> new DiscoverCommand();
      case STATUS -> new StatusCommand();
      case RESEND -> new SendCommand.Resend();
      case FETCH -> new FetchCommand();
      case HISTORY -> new HistoryCommand();
      case WHOAMI -> new WhoamiCommand();
      case PAIR -> new PairCommand();
      case PEER -> new PeerCommand();
      case DEVICE -> new DeviceCommand();
      case INIT -> new InitCommand();
      case ATTENTION -> new AttentionCommand();
      case ANSWER -> new AttentionCommand.Answer();
      case NOTIFY -> new NotifyCommand();
      case INSTALL -> new InstallCommand.Install();
      case UNINSTALL -> new InstallCommand.Uninstall();
      case MCP -> new McpCommand();
      case HOOK -> new HookCommand();
      case PROJECT -> new ProjectCommand();
      case BOT -> new BotCommand();
      case JOIN -> new JoinCommand();
      case LEAVE -> new JoinCommand.Leave();
      case AGENTS -> new AgentsCommand();
      case BOARD -> new BoardCommand();
      case REQUEST -> new RequestCommand();
      case REQUESTS -> new RequestsCommand();
      case CLAIM -> new ClaimCommand.Claim();
      case RENEW_CLAIM -> new ClaimCommand.Renew();
      case RELEASE -> new ClaimCommand.Release();
      case COMPLETE -> new ClaimCommand.Complete();
      case CANCEL -> new ClaimCommand.Cancel();
      case REASSIGN -> new ClaimCommand.Reassign();
      case BROADCAST -> new BroadcastCommand();
      case UNPIN -> new BroadcastCommand.Unpin();
      case RESERVE -> new ReserveCommand();
      case UNRESERVE -> new ReserveCommand.Unreserve();
      case RESERVATIONS -> new ReservationsCommand();
      case WAIT -> new WaitCommand();
      case EVENTS -> new EventsCommand.Past();
      case WATCH -> new EventsCommand.Live();
      case SWARM -> new SwarmCommand();
      case CONTROLLER -> new ControllerCommand();
      case PRESENCE -> new PresenceCommand();
      case BROKER -> new BrokerCommand();
      case LOCAL_BROKER -> new LocalBrokerCommand();
      case INVITE -> new InviteCommand();
      case ACCESS -> new AccessCommand();
      case BACKUP -> new BackupCommand();
      case RESTORE -> new BackupCommand.Restore();
      case MIGRATE -> new BackupCommand.Migrate();
      case PREPARE -> new PrepareCommand(Main::run);
      case BENCH -> new BenchCommand();
      case DASHBOARD -> new DashboardCommand();
      case DOCTOR -> new DoctorCommand();
      case COMPLETION -> new CompletionCommand();
    };
  }

  /** The name as it is typed. */
  String word() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static @Nullable Commands named(String word) {
    for (Commands command : values()) {
      if (command.word().equals(word)) {
        return command;
      }
    }
    return null;
  }
}
