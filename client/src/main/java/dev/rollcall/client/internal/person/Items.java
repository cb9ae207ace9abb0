package dev.rollcall.client.internal.person;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Attention.Kind;
import dev.rollcall.client.Message;
import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.delivery.Envelopes;
import dev.rollcall.client.internal.delivery.ItemReceiver;
import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.SeatOwner;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.AttentionItems;
import dev.rollcall.client.internal.store.AttentionItems.Item;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Liveness;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Raises, answers and ends what needs the person. Whoever reads a mailbox empties it, so each
 * device is sent a copy of its own.
 */
public final class Items {
  private static final int QUESTIONS_FROM_ONE_ASKER = 16;
  // At 4 bytes each, they leave room in a text for the line about its files.
  private static final int CHARS_BESIDE_FILES = 65_000;
  private static final long DEVICES_READ_EVERY_MS = 30_000;
  private static final Duration RECEIPT_PATIENCE = Duration.ofSeconds(2);
  private static final Duration RECEIPT_LOOK = Duration.ofMillis(100);

  private final HomeFolder home;
  private final Self self;
  private final Store store;
  private final Relays relays;
  private final Envelopes envelopes;
  private final Identities identities;
  private final MailSync sync;
  private final Liveness liveness;
  private final ItemReceiver receiver;
  private final SeatOwner owner;
  private volatile long devicesReadAt;
  private volatile @Nullable String token;

  public Items(
      HomeFolder home,
      Store store,
      Relays relays,
      Envelopes envelopes,
      MailSync sync,
      Liveness liveness) {
    this.home = home;
    this.store = store;
    this.relays = relays;
    this.envelopes = envelopes;
    this.sync = sync;
    this.liveness = liveness;
    self = envelopes.self();
    identities = envelopes.identities();
    receiver = new ItemReceiver(self, identities);
    owner = self.owner();
  }

  /**
   * Stores an item, which {@link #sendToDevices} sends. One that is open already keeps its id.
   *
   * @param source the mailbox that an answer goes to. Unless that is an agent's, the item ends with
   *     this client.
   */
  public String raise(
      Kind kind, String from, Address source, String text, List<String> options, long ttlMs) {
    if (owner.person().isEmpty()) {
      throw ErrorCode.NOT_A_PERSON.because(
          "A bot has no person. Ask a member instead, as @MEMBER.");
    }
    if (text.isBlank()) {
      throw ErrorCode.BAD_REQUEST.because(
          "The text is empty, so nothing was asked. Give a question.");
    }
    ForPerson.Raised raised =
        new ForPerson.Raised(
            Envelope.newId(),
            kind.toString(),
            from,
            source,
            text,
            options,
            self.now(),
            owner.word());
    String holder = source.isShared() ? null : liveness.token();
    if (holder != null) {
      token = holder;
    }
    Item item = new Item(raised, self.pubkey(), self.now() + ttlMs, source.sessionId(), holder, "");
    return store.commitDurably(sql -> addOnce(sql, item));
  }

  /** Ends an item on every device. Returns false if it had ended before. */
  public boolean end(String id) {
    boolean ended =
        store.commitDurably(
            sql -> {
              Optional<Item> item = AttentionItems.find(sql, id);
              if (item.isPresent()) {
                receiver.end(sql, id, null);
                tellAll(sql, item.get(), new ForPerson.Ended(id, owner.word()));
              }
              return item.isPresent();
            });
    self.mailQueued.fire();
    return ended;
  }

  /** Returns the id of the mail to the home that asked, which alone decides between two answers. */
  public Optional<String> answer(String id, String text) {
    Optional<String> toAsker =
        store.commitDurably(
            sql -> {
              Item question = open(sql, id);
              ForPerson.Answered answer =
                  ForPerson.Answered.sign(question.raised(), text, self.key(), home.name());
              receiver.takeAnswer(sql, answer, self.pubkey());
              return tellAll(sql, question, answer);
            });
    self.mailStored.fire();
    flush();
    return toAsker;
  }

  /**
   * Waits a moment for the receipt of an {@link #answer}, and returns whether it came. If it comes
   * later and is a refusal, a notice says so.
   */
  public boolean awaitTaken(String mail) {
    long deadline = System.nanoTime() + RECEIPT_PATIENCE.toNanos();
    do {
      LockSupport.parkNanos(RECEIPT_LOOK.toNanos());
      sync.exchange(List.of());
      Outbox.Entry sent = store.read(sql -> Outbox.find(sql, mail)).orElseThrow();
      if (sent.status() == Status.REJECTED) {
        throw ErrorCode.ALREADY_ANSWERED.because(
            "The asker's home refused this answer: "
                + Json.string(Objects.toString(sent.reason(), ""))
                + ". Send the agent mail if there is more to say.");
      }
      if (sent.status() == Status.READ) {
        return true;
      }
    } while (System.nanoTime() - deadline < 0);
    return false;
  }

  /** The open item with this id or prefix. */
  public Item open(String id) {
    return store.read(sql -> open(sql, id));
  }

  /** Oldest first. */
  public List<Item> open() {
    return store.read(sql -> AttentionItems.open(sql, self.now()));
  }

  /** The mailboxes of this home that wait for an answer. */
  public List<Address> askers() {
    return own().stream()
        .filter(item -> kindOf(item) == Kind.QUESTION)
        .map(item -> item.raised().source())
        .toList();
  }

  /** Takes in what other devices sent, and the person's mail. */
  public Reach fetch() {
    return sync.exchange(
        home.isBot() ? List.of() : List.of(new Address(self.identity(), Address.PERSON)));
  }

  public void flush() {
    sync.sendReceipts();
  }

  /** Makes items of the person's unread mail, and ends those whose cause or device has gone. */
  public void review() {
    for (Inbox.Entry letter : store.read(sql -> AttentionItems.newMail(sql, self.now()))) {
      Item item = itemOf(letter);
      store.commit(sql -> AttentionItems.add(sql, item));
    }
    for (String id : store.read(sql -> AttentionItems.ofRevokedDevices(sql, self.now()))) {
      store.commit(sql -> receiver.end(sql, id, null));
    }
    for (Item item : own()) {
      boolean gone =
          kindOf(item) == Kind.MAIL
              ? !store.read(sql -> AttentionItems.isUnreadMail(sql, item.id()))
              : item.holder() != null && !liveness.isAlive(item.holder());
      if (gone) {
        end(item.id());
      }
    }
  }

  /** Queues this home's items for each device that has not had them, which may be a new one. */
  public void sendToDevices() {
    List<Item> own = own();
    Pubkey person = own.isEmpty() ? null : owner.person().orElse(null);
    if (person == null) {
      return;
    }
    if (Math.abs(self.now() - devicesReadAt) >= DEVICES_READ_EVERY_MS) {
      devicesReadAt = self.now();
      relays.ask(Relays.Patience.BRIEF, relay -> identities.refreshEach(relay, Set.of(person)));
    }
    for (Pubkey device : otherDevices()) {
      for (Item item : own) {
        if (!item.told().contains(device.toString())) {
          store.commitDurably(
              sql -> {
                if (AttentionItems.markTold(sql, item.id(), device)) {
                  queue(sql, device, item.raised(), Math.max(1, item.expires() - self.now()));
                }
                return item;
              });
          self.mailQueued.fire();
        }
      }
    }
  }

  /** Puts these in the place of all of a kind whose causes each home sees for itself. */
  public void replace(Kind kind, List<Attention> causes) {
    List<String> stored =
        open().stream()
            .filter(item -> item.raiser() == null && kindOf(item) == kind)
            .map(Item::id)
            .toList();
    List<String> ids = causes.stream().map(Attention::id).toList();
    if (!Set.copyOf(stored).equals(Set.copyOf(ids))) {
      store.commit(
          sql -> {
            stored.stream()
                .filter(id -> !ids.contains(id))
                .forEach(id -> AttentionItems.forget(sql, id));
            causes.forEach(cause -> AttentionItems.add(sql, itemOf(cause)));
            return ids;
          });
    }
  }

  /** Ends what lasts only as long as this client. */
  public void leave() {
    String own = token;
    if (own != null) {
      own().stream().filter(item -> own.equals(item.holder())).forEach(item -> end(item.id()));
    }
  }

  public static boolean isAnswer(Message message) {
    return message.kind() == Message.Kind.NOTICE
        && message.from().sessionId().equals(Address.PERSON);
  }

  /** A kind from a later release is shown as a finding. */
  public static Kind kindOf(Item item) {
    for (Kind kind : Kind.values()) {
      if (kind.name().equals(item.raised().cause().toUpperCase(Locale.ROOT))) {
        return kind;
      }
    }
    return Kind.FINDING;
  }

  public static Attention shown(Item item) {
    ForPerson.Raised raised = item.raised();
    return new Attention(
        item.id(), kindOf(item), raised.from(), raised.text(), raised.options(), raised.ts());
  }

  private List<Item> own() {
    return store.read(sql -> AttentionItems.own(sql, self.now()));
  }

  private String addOnce(Sql sql, Item item) {
    List<Item> siblings = new ArrayList<>(AttentionItems.own(sql, self.now()));
    siblings.removeIf(
        other ->
            !other.raised().source().equals(item.raised().source())
                || kindOf(other) != kindOf(item));
    for (Item other : siblings) {
      if (other.raised().text().equals(item.raised().text())
          && other.raised().options().equals(item.raised().options())
          && Objects.equals(other.holder(), item.holder())) {
        return other.id();
      }
    }
    if (siblings.size() >= QUESTIONS_FROM_ONE_ASKER) {
      throw ErrorCode.BAD_REQUEST.because(
          "16 of your questions are open already. Wait for their answers.");
    }
    AttentionItems.add(sql, item);
    return item.id();
  }

  private Item open(Sql sql, String typed) {
    String prefix = Naming.fold(typed);
    List<String> ids =
        !prefix.isEmpty() && Hex.isLowercase(prefix, prefix.length())
            ? AttentionItems.idsStartingWith(sql, prefix)
            : List.of();
    if (ids.size() != 1) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          (ids.isEmpty() ? "No item has that id." : "Several items' ids start so.")
              + " `rollcall attention` lists them.");
    }
    String id = ids.get(0);
    return AttentionItems.find(sql, id)
        .filter(item -> item.expires() >= self.now())
        .orElseThrow(() -> isOver(id, AttentionItems.answeredOn(sql, id)));
  }

  private static RollcallException isOver(String id, Optional<String> device) {
    return device.isPresent()
        ? ErrorCode.ALREADY_ANSWERED.because(
            Text.shortId(id)
                + " was answered already, on the device "
                + device.get()
                + ". Send the agent mail if there is more to say.")
        : ErrorCode.UNKNOWN_MESSAGE.because(
            Text.shortId(id) + " needs you no more: it was withdrawn, read or has expired.");
  }

  private Set<Pubkey> otherDevices() {
    Set<Pubkey> devices =
        new LinkedHashSet<>(owner.person().map(identities::standing).orElse(List.of()));
    devices.remove(self.pubkey());
    return devices;
  }

  /** Returns the id of the copy for the home that raised it, if that is another. */
  private Optional<String> tellAll(Sql sql, Item item, ForPerson news) {
    Optional<Pubkey> raiser =
        Optional.ofNullable(item.raiser()).filter(key -> !key.equals(self.pubkey()));
    Set<Pubkey> others = otherDevices();
    raiser.ifPresent(others::remove);
    others.forEach(device -> queue(sql, device, news, Limits.MAX_TTL_MS));
    return raiser.map(key -> queue(sql, key, news, Limits.MAX_TTL_MS));
  }

  private String queue(Sql sql, Pubkey device, ForPerson content, long ttlMs) {
    Envelopes.Signed signed =
        envelopes.seal(
            self.shared(), Address.homeOf(device), content, Math.min(ttlMs, Limits.MAX_TTL_MS));
    Outbox.add(sql, signed.envelope(), content, null);
    SendQueue.add(sql, signed.envelope(), signed.payload());
    return signed.envelope().id();
  }

  private Item itemOf(Inbox.Entry letter) {
    String text = Objects.requireNonNullElse(letter.text(), "");
    if (!letter.attachments().isEmpty()) {
      // Only the home that took the mail has the keys of its files.
      String where =
          receiver.nameOf(self.pubkey()).map(name -> " on the device " + name).orElse("");
      text =
          Transfers.howToFetch(letter.attachments(), letter.id())
              + where
              + ".\n"
              + Text.excerpt(text, CHARS_BESIDE_FILES);
    }
    return new Item(
        new ForPerson.Raised(
            letter.id(),
            Kind.MAIL.toString(),
            letter.peer(),
            letter.from(),
            text,
            List.of(),
            letter.ts(),
            null),
        self.pubkey(),
        letter.expires(),
        Address.PERSON,
        null,
        "");
  }

  private Item itemOf(Attention cause) {
    return new Item(
        new ForPerson.Raised(
            cause.id(),
            cause.kind().toString(),
            cause.from(),
            self.home(),
            cause.text(),
            List.of(),
            cause.ts(),
            null),
        null,
        self.now() + Limits.MAX_TTL_MS,
        null,
        null,
        "");
  }
}
