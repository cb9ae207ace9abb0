package dev.rollcall.client.internal.session;

import dev.rollcall.client.Access;
import dev.rollcall.client.Attachments;
import dev.rollcall.client.Devices;
import dev.rollcall.client.Discovery;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Handover;
import dev.rollcall.client.Home;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Mailboxes;
import dev.rollcall.client.Message;
import dev.rollcall.client.MessageHandler;
import dev.rollcall.client.Pairing;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Reach;
import dev.rollcall.client.RelayListener;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.attachments.SealedCopies;
import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.delivery.Addressing;
import dev.rollcall.client.internal.delivery.Copies;
import dev.rollcall.client.internal.delivery.Envelopes;
import dev.rollcall.client.internal.delivery.Forwarder;
import dev.rollcall.client.internal.delivery.History;
import dev.rollcall.client.internal.delivery.InboxReader;
import dev.rollcall.client.internal.delivery.MailFetching;
import dev.rollcall.client.internal.delivery.MailFiles;
import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.delivery.Opener;
import dev.rollcall.client.internal.delivery.Outcomes;
import dev.rollcall.client.internal.delivery.Pairings;
import dev.rollcall.client.internal.delivery.Receiver;
import dev.rollcall.client.internal.delivery.Resealer;
import dev.rollcall.client.internal.delivery.Sender;
import dev.rollcall.client.internal.devices.DevicesClient;
import dev.rollcall.client.internal.devices.HomeItems;
import dev.rollcall.client.internal.devices.Linking;
import dev.rollcall.client.internal.devices.ProfileSync;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.person.Items;
import dev.rollcall.client.internal.person.NotifierRunner;
import dev.rollcall.client.internal.person.PersonClient;
import dev.rollcall.client.internal.person.QuestionHold;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.presence.SelfDescription;
import dev.rollcall.client.internal.presence.VerifiedBefore;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.projects.AgentNews;
import dev.rollcall.client.internal.projects.Members;
import dev.rollcall.client.internal.projects.NamedProjects;
import dev.rollcall.client.internal.projects.NewsLoop;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.running.Background;
import dev.rollcall.client.internal.running.Departure;
import dev.rollcall.client.internal.store.Announcers;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Liveness;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.RelayUrl;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wires a session together, each part from those above it, and hands each call to its part. */
public final class OpenSession implements Rollcall {
  private final HomeFolder home;
  private final Self self;
  private final Store store;
  private final Liveness liveness;
  private final Announcers announcers;
  private final Relays relays;
  private final Directory directory;
  private final Contacts contacts;
  private final Envelopes envelopes;
  private final Supplier<Devices> devices;
  private final ProfileSync shared;
  private final MailSync sync;
  private final History history;
  private final MailFetching attachments;
  private final Sender sender;
  private final InboxReader reader;
  private final Announcer announcer;
  private final Background background;
  private final ProjectsClient projects;
  private final PersonClient person;
  private final AtomicBoolean closed = new AtomicBoolean();

  OpenSession(
      HomeFolder home,
      Self self,
      Supplier<List<Relay>> connections,
      boolean inMemory,
      SelfDescription description,
      @Nullable RelayListener listener,
      Attachments.Progress progress) {
    this.home = home;
    this.self = self;
    PrivateFolder files = inMemory ? null : home.files();
    store = files == null ? Store.inMemory() : Store.in(files);
    liveness = new Liveness(files == null ? null : files.child("running"));
    announcers = new Announcers(liveness);
    RelayLog log = new RelayLog(store, self::now);
    relays = new Relays(connections, log);
    Identities identities = new Identities(store, self.key());
    contacts = new Contacts(store, home.peers(), identities);
    directory = new Directory(relays, log, contacts, new VerifiedBefore(files));
    AgentLink link = new AgentLink(home, self, store, relays, contacts);
    Members members =
        new Members(self, store, relays, contacts, link, identities, this::askDevices);
    Outcomes outcomes = new Outcomes(self, contacts, announcers);
    envelopes = new Envelopes(self, identities);
    Copies copies = new Copies(self, store, envelopes);
    Afterwards.attempt(copies::greetOriginal);
    Function<Relays, ProjectKeys> projectsAt = some -> new NamedProjects(members.logs(), some);
    HomeItems homeItems = new HomeItems(home.peers(), projectsAt.apply(relays));
    shared = new ProfileSync(home, self, store, relays, identities, homeItems);
    devices =
        () ->
            new DevicesClient(
                relays, contacts, new Linking(home, self, store, identities, shared, projectsAt));
    Opener opener = new Opener(self, store, contacts, shared);
    Receiver receiver = new Receiver(opener, contacts, members, outcomes, copies);
    // A store in memory knows nothing of the home's mail, and must not tidy its copies away.
    Transfers transfers =
        new Transfers(
            new SealedCopies(home.files().child(inMemory ? "uploads" : "attachments")), progress);
    Forwarder forwarder =
        new Forwarder(
            store,
            relays,
            outcomes,
            new Resealer(self, store, envelopes, members, outcomes),
            new MailFiles(self, store, relays, transfers));
    sync =
        new MailSync(
            envelopes, shared, store, relays, directory, receiver, forwarder, outcomes, liveness);
    history = new History(self, store, contacts, description.host() != null);
    attachments = new MailFetching(history, sync, relays, transfers);
    sender =
        new Sender(
            self,
            store,
            envelopes,
            new Addressing(store, contacts, directory, members, history),
            history,
            forwarder,
            sync);
    reader = new InboxReader(self, store, liveness);
    announcer = new Announcer(self, home::name, description, store, announcers);
    background = new Background(self, relays, announcer, sync, reader, listener);
    projects = wireProjects(link, members);
    person = wirePerson();
  }

  private ProjectsClient wireProjects(AgentLink link, Members members) {
    AgentNews news = new AgentNews(self, store, link, members);
    NewsLoop loop = new NewsLoop(self, relays, background, sync, link, news);
    return new ProjectsClient(
        home, self, relays, background, members, link, news, loop, attachments);
  }

  private PersonClient wirePerson() {
    PersonClient parts =
        new PersonClient(
            new Items(home, store, relays, envelopes, sync, liveness),
            new NotifierRunner(home, self, store),
            contacts,
            this::pairing,
            projects,
            new QuestionHold(projects.link()));
    background.alongside("person", parts::upkeep);
    return parts;
  }

  /** What the API's higher layers stand on. */
  public static ProjectsClient projectsOf(Rollcall session) {
    return ((OpenSession) session).projects;
  }

  public static PersonClient personOf(Rollcall session) {
    return ((OpenSession) session).person;
  }

  public static Sender senderOf(Rollcall session) {
    return ((OpenSession) session).sender;
  }

  @Override
  public Address address() {
    return self.address();
  }

  @Override
  public Home home() {
    return home;
  }

  @Override
  public Discovery discover() {
    return directory.discover();
  }

  @Override
  public Sent send(Draft draft) {
    return sender.send(draft);
  }

  @Override
  public Sent resend(String id, @Nullable String session) {
    return sender.resend(id, session);
  }

  @Override
  public Mail status(String id) {
    return history.sent(id);
  }

  @Override
  public List<Mail> undelivered() {
    return history.undelivered();
  }

  @Override
  public List<Mail> history(@Nullable String peer, String words, int limit) {
    return history.search(peer, words, limit);
  }

  @Override
  public int receive(MessageHandler handler) throws IOException {
    return reader.receive(handler);
  }

  @Override
  public void onMessage(MessageHandler handler) {
    background.handleWith(handler);
  }

  @Override
  public Handover take(int maxMessages, int maxChars) {
    return reader.take(maxMessages, maxChars);
  }

  @Override
  public Handover take(Predicate<Message> chosen) {
    return reader.take(chosen);
  }

  @Override
  public List<Message> peek() {
    return reader.peek();
  }

  @Override
  public List<String> unreadIds(Set<Message.Kind> kinds) {
    return reader.unreadIds(kinds);
  }

  @Override
  public List<String> urgentIds() {
    return reader.urgentIds();
  }

  @Override
  public List<String> quietNoticeIds() {
    return reader.quietNoticeIds();
  }

  @Override
  public void remindOfQuestions() {
    reader.remindOfQuestions();
  }

  @Override
  public boolean sharesSession() {
    return store.read(sql -> announcers.hasOthers(sql, address().sessionId()));
  }

  @Override
  public Reach sync() {
    return sync.exchange(List.of());
  }

  @Override
  public Reach fetch() {
    return sync.exchange(self.mailboxes());
  }

  @Override
  public Reach checkRelays() {
    return directory.check(self.pubkey());
  }

  @Override
  public Map<RelayUrl, Instant> relayClocks() {
    return directory.clocks();
  }

  @Override
  public Map<RelayUrl, Set<Feature>> relayFeatures() {
    Map<RelayUrl, Set<Feature>> features = new ConcurrentHashMap<>();
    relays.ask(Relays.Patience.ALL, relay -> features.put(relay.url(), relay.features()));
    return Map.copyOf(features);
  }

  @Override
  public void setSummary(String summary) {
    announcer.change(description -> description.withSummary(summary));
    background.announceNow();
  }

  @Override
  public void setWakeable(boolean wakeable) {
    announcer.change(description -> description.withWakeable(wakeable));
    background.announceNow();
  }

  @Override
  public Attachments attachments() {
    return attachments;
  }

  @Override
  public Pairing pairing() {
    return new Pairings(home, self, store, contacts, directory, sender, sync);
  }

  @Override
  public Access access() {
    return new AccessClient(home, relays);
  }

  @Override
  public Devices devices() {
    return devices.get();
  }

  @Override
  public Mailboxes mailboxes() {
    return new Mailboxes() {
      @Override
      public void attach(String sessionId) {
        self.attach(sessionId);
      }

      @Override
      public void detach(String sessionId) {
        self.detach(sessionId);
      }

      @Override
      public List<String> ended() {
        return store.read(announcers::endedSessions);
      }

      @Override
      public int rejectUnreadFrom(Peer removed) {
        return store.commitDurably(sql -> Inbox.rejectUnread(sql, removed));
      }

      @Override
      public String nameOf(Address mailbox) {
        return contacts.ownAgentAt(mailbox).orElse(mailbox.sessionId());
      }
    };
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      background.outsideHandler(this::end);
    }
  }

  Rollcall start(@Nullable MessageHandler handler, @Nullable Runnable onArrival) {
    try {
      background.handleWith(handler);
      background.start(onArrival);
      return this;
    } catch (RuntimeException | Error e) {
      background.stop();
      release();
      throw e;
    }
  }

  private void askDevices(Relay relay) {
    shared.catchUp(relay);
  }

  private void end() {
    try {
      self.closing.fire();
      Afterwards.attempt(person::leave);
      if (background.stop()) {
        new Departure(self, envelopes, store, relays, announcer, sync).leave();
      } else {
        Afterwards.attempt(sync::finishVisit);
      }
      Afterwards.attempt(person::finishCalls);
    } finally {
      release();
    }
  }

  private void release() {
    relays.close();
    store.close();
    liveness.release();
  }
}
