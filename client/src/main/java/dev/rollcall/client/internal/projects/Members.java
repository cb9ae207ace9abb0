package dev.rollcall.client.internal.projects;

import dev.rollcall.client.Presence;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Author;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks brokers who their members are, keeps {@link Contacts} by that, and holds them to it. */
public record Members(
    Self self,
    Store store,
    Relays relays,
    Contacts contacts,
    AgentLink link,
    Identities identities,
    Consumer<Relay> askDevices)
    implements ProjectDirectory {
  private static final int PROJECTS_ASKED = 4;

  public ProjectLogs logs() {
    return new ProjectLogs(self, store, contacts, identities, link.home, askDevices);
  }

  /**
   * The project's broker: the one that this home joined or followed it at, or else the one that has
   * it.
   */
  public Relay brokerOf(String project) {
    return ownHandleIn(project)
        .map(SavedHandle::broker)
        .or(() -> logs().sealedPin(project).map(ProjectPin::relay))
        .flatMap(url -> Brokers.at(relays, url))
        .orElseGet(() -> Brokers.of(relays, project));
  }

  @Override
  public boolean refresh(
      Relay relay, Contacts.KnownProject project, Address sender, Address mailbox) {
    boolean isItsBroker = project.relay() == null || project.relay().equals(relay.url());
    if (!isItsBroker && Brokers.at(relays, project.relay()).isPresent()) {
      return false;
    }
    Optional<Author> author =
        authorOf(relay, project.name(), sender)
            .filter(said -> said.projectId().equals(project.id()));
    if (author.isPresent()) {
      if (!note(project, sender, author.get()) && author.get().member() != null) {
        tellOfChange(mailbox, project, author.get().member(), sender.pubkey());
      }
    } else if (isItsBroker) {
      noteNoMember(project, sender.pubkey());
    }
    return isItsBroker || author.isPresent();
  }

  @Override
  public Found find(Recipient.ToAgent agent) {
    String project = ProjectNames.project(agent.project());
    String path =
        "/api/projects/" + project + "/agents/" + ProjectNames.agent(agent.name()) + "?for=mail";
    Optional<SavedHandle> own = ownHandleIn(project);
    try {
      own.ifPresent(this::noteWork);
      Relay relay = brokerOf(project);
      AgentInfo.Recipient answer = relay.call(Relay.Call.get(path), AgentInfo.Recipient.class);
      AgentInfo info = answer.agent();
      Contacts.KnownProject known =
          new Contacts.KnownProject(answer.projectId(), project, relay.url());
      ProjectPin pin = logs().refresh(relay, project);
      if (pin.isSealed()) {
        known = pin.known();
        if (contacts.memberWith(known, info.address().pubkey()).isEmpty()) {
          throw ErrorCode.UNKNOWN_AGENT.because(
              agent
                  + " takes no mail: the project's log does not list its owner. Write to another agent.");
        }
      } else if (!contacts.noteMember(
          known, ProjectNames.member(info.owner()), info.address().pubkey())) {
        throw keyChanged(project, info.owner());
      }
      contacts.noteWrittenTo(known, agent, info.address());
      Presence presence =
          info.state() != AgentInfo.State.OFFLINE
              ? Presence.LIVE
              : info.ageMs() < Limits.STALE_MS ? Presence.AWAY : Presence.STALE;
      return found(own, info.address(), presence, info);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_AGENT) {
        contacts.forget(agent);
      }
      // Mail can wait out an outage, for the address that was good when it was last asked for.
      Address last =
          contacts
              .addressOf(agent)
              .filter(address -> e.code() == ErrorCode.RELAY_UNREACHABLE)
              .orElseThrow(() -> e);
      return found(own, last, Presence.UNKNOWN, null);
    }
  }

  @Override
  public Found find(Recipient.ToMember member, Optional<Address> wroteFrom) {
    String project = ProjectNames.project(member.project());
    Optional<SavedHandle> own = ownHandleIn(project);
    own.ifPresent(this::noteWork);
    if (member.person().isPresent()) {
      return found(own, personOf(project, member.person().get()), Presence.UNKNOWN, null);
    }
    if (wroteFrom.isPresent()) {
      Relay relay = brokerOf(project);
      Author author = authorOf(relay, project, wroteFrom.get()).orElse(null);
      if (author != null && author.member() != null) {
        if (!note(
            new Contacts.KnownProject(author.projectId(), project, relay.url()),
            wroteFrom.get(),
            author)) {
          throw keyChanged(project, author.member());
        }
        return found(own, wroteFrom.get(), Presence.UNKNOWN, null);
      }
    }
    throw ErrorCode.UNKNOWN_AGENT.because(
        "Mail in a project goes to an agent, or answers a member who wrote. There is nothing from a member "
            + Json.string(member.toString())
            + " to answer. `rollcall agents` lists the agents, and "
            + member
            + "#person reaches the member.");
  }

  @Override
  public void refreshAll(Relay relay) {
    for (ProjectPin pin : logs().pins()) {
      if (pin.relay().equals(relay.url())) {
        Lenient.orEmpty(() -> refreshMembers(relay, pin.name()));
      }
    }
  }

  @Override
  public boolean lacksMember(Relay relay, String project, Pubkey key) {
    return logs()
        .pin(project)
        .filter(pin -> pin.relay().equals(relay.url()))
        .flatMap(pin -> Lenient.orEmpty(() -> refreshMembers(relay, project)))
        .filter(known -> contacts.memberWith(known, identities.identityOf(key)).isEmpty())
        .isPresent();
  }

  private Contacts.KnownProject refreshMembers(Relay relay, String project) {
    ProjectPin pin = logs().refresh(relay, project);
    if (!pin.isSealed()) {
      logs().readableMembers(relay, pin.known());
    }
    return pin.known();
  }

  /** Also lets that person answer any session of this home. */
  private Address personOf(String project, String member) {
    Contacts.KnownProject known = refreshMembers(brokerOf(project), project);
    if (contacts.changedKeys(known.id()).stream().map(Naming::fold).anyMatch(member::equals)) {
      throw keyChanged(project, member);
    }
    Pubkey identity =
        contacts
            .identityOf(known, member)
            .filter(key -> contacts.memberWith(known, key).isPresent())
            .orElseThrow(
                () ->
                    ErrorCode.UNKNOWN_MEMBER.because(
                        project + " has no member " + Json.string(member) + "."));
    Address person = new Address(identity, Address.PERSON);
    contacts.noteWrittenTo(
        known, new Recipient.ToAgent(project, "@" + member + "#" + Address.PERSON), person);
    return person;
  }

  @Override
  public Optional<Address> ownAgent() {
    return link.handle().map(own -> own.joined().address());
  }

  @Override
  public List<Recipient.ToAgent> agentsNamed(String name) {
    List<String> projects =
        link.handle()
            .map(own -> List.of(own.joined().project()))
            .orElseGet(() -> contacts.projectNames(PROJECTS_ASKED));
    return projects.stream()
        .map(project -> new Recipient.ToAgent(project, Naming.fold(name)))
        .filter(this::exists)
        .toList();
  }

  private boolean exists(Recipient.ToAgent agent) {
    try {
      String path =
          "/api/projects/" + agent.project() + "/agents/" + ProjectNames.agent(agent.name());
      brokerOf(agent.project()).call(Relay.Call.get(path), Object.class);
      return true;
    } catch (RollcallException unknownOrOutOfReach) {
      return false;
    }
  }

  /** Tells an agent, once for each key, why it does not hear from a member. */
  void tellOfChange(Address mailbox, Contacts.KnownProject project, String member, Pubkey key) {
    String text = keyChanged(project.name(), member).getMessage();
    store.commit(sql -> Inbox.addNoticeOnce(sql, mailbox, mailbox + " " + key, text, self.now()));
    self.mailStored.fire();
  }

  /** Returns whether the address is a member's, under the key that this home knows them by. */
  private boolean note(Contacts.KnownProject project, Address address, Author author) {
    if (author.member() == null) {
      noteNoMember(project, address.pubkey());
      return false;
    }
    boolean known =
        isSealed(project)
            || contacts.noteMember(project, ProjectNames.member(author.member()), address.pubkey());
    if (known && !address.sessionId().equals(Address.PERSON)) {
      contacts.noteAgent(
          project, address, author.agent() == null ? null : ProjectNames.agent(author.agent()));
    }
    return known;
  }

  /** In a sealed project this counts only until its log is next read, which lists them again. */
  private void noteNoMember(Contacts.KnownProject project, Pubkey key) {
    if (contacts.memberWith(project, key).isPresent()) {
      contacts.noteNoMember(project, key);
      store.commit(sql -> ProjectPin.dropStamp(sql, project.name()));
    }
  }

  private boolean isSealed(Contacts.KnownProject project) {
    return logs().sealedPin(project.name()).isPresent();
  }

  /**
   * Empty if the relay has no such project that this home is in. In a sealed project the log says
   * who is a member, and the broker only which agent is at the address.
   */
  private Optional<Author> authorOf(Relay relay, String project, Address address) {
    String path =
        "/api/projects/"
            + project
            + "/author?address="
            + address.pubkey()
            + "%23"
            + address.sessionId();
    try {
      ProjectPin pin = logs().refresh(relay, project);
      Author said = relay.call(Relay.Call.get(path), Author.class);
      if (!pin.isSealed()) {
        return Optional.of(said);
      }
      String member =
          contacts
              .memberWith(pin.known(), address.pubkey())
              .map(Contacts.KnownMember::name)
              .orElse(null);
      return Optional.of(new Author(pin.id(), member, said.agent()));
    } catch (RollcallException e) {
      if (ProjectLogs.saysNoMember(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private Optional<SavedHandle> ownHandleIn(String project) {
    return link.handle().filter(own -> own.joined().project().equals(project));
  }

  private void noteWork(SavedHandle own) {
    try {
      link.report(own, "active");
    } catch (RollcallException e) {
      // After a lapse the name is still this session's, and answers wait for it.
      if (!Joined.hasLapsed(e)) {
        throw e;
      }
    }
  }

  private Found found(
      Optional<SavedHandle> own, Address to, Presence presence, @Nullable AgentInfo agent) {
    return new Found(
        own.map(handle -> handle.joined().address()).orElse(self.address()),
        to,
        presence,
        agent == null ? null : agent.ageMs(),
        agent == null ? null : agent.wakeable(),
        ProjectLimits.DEFAULT_TTL_MS);
  }

  static RollcallException keyChanged(String project, String member) {
    return ErrorCode.KEY_CHANGED.because(
        ProjectNames.quoted(ProjectNames.member(member))
            + " has another key in "
            + project
            + " than before, so no mail passes either way. "
            + "A person should get the key from them, as `rollcall whoami` prints it, and run `rollcall project trust "
            + project
            + " MEMBER KEY`.");
  }
}
