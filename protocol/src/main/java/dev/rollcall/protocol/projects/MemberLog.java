package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.identity.Log;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The members of one sealed project. */
public final class MemberLog extends Log {
  public static final long INVITE_MS = 7 * 24 * 3_600_000L;
  private static final int ENTRIES = 100_000;
  private static final int OPEN_INVITES = 1_000;
  private static final String WRAPPED_TO = "wrapped_to";

  /**
   * A member, as the log knows them.
   *
   * @param wrappedTo the key of their identity to which the project's is sealed
   * @param owner the identity that made a bot, and so has seen its key
   * @param addedBy the device that let them in
   */
  public record Listed(Member member, Pubkey wrappedTo, @Nullable Pubkey owner, Pubkey addedBy) {}

  private final Map<Pubkey, Listed> members = new LinkedHashMap<>();
  private final Map<String, Pubkey> names = new HashMap<>();
  private final Set<Pubkey> removed = new HashSet<>();
  private @Nullable Entry start;

  public MemberLog(String projectId) {
    super(projectId);
  }

  /**
   * @param sealingKey gives an identity's current key
   */
  public static Change start(
      String project, List<Member> members, UnaryOperator<Pubkey> sealingKey) {
    Change change = Change.of("start").with("project", project);
    ArrayNode list = change.fields().putArray("members");
    members.forEach(member -> list.add(toJson(member, sealingKey.apply(member.pubkey()))));
    return change;
  }

  /** Lets an identity in, or changes its role. */
  public static Change add(Member member, Pubkey wrappedTo) {
    Change change = Change.of("add");
    change.fields().set("member", toJson(member, wrappedTo));
    return change;
  }

  public static Change invite(Pubkey invite, String name, Member.Role role, long now) {
    return Change.of("invite")
        .with("to", invite)
        .with("purpose", Line.Purpose.MEMBER)
        .with("name", name)
        .with("role", role)
        .with("expires", now + INVITE_MS);
  }

  public static Change accept(SigningKey invite, Pubkey wrappedTo) {
    return Change.of("accept").with(WRAPPED_TO, wrappedTo).using(invite);
  }

  public static Change remove(Pubkey identity) {
    return Change.of("remove").with("member", identity);
  }

  /** The name that its founder gave the project. */
  public String project() {
    return Json.text(Objects.requireNonNull(start).json(), "project");
  }

  public Pubkey founder() {
    return Objects.requireNonNull(start).identity();
  }

  /** When the project was sealed, if it was readable before; else 0. */
  public long readableUntil() {
    return Objects.requireNonNull(start).json().has("was") ? start.ts() : 0;
  }

  /** In the order in which they came. */
  public List<Listed> members() {
    return List.copyOf(members.values());
  }

  public Optional<Listed> member(Pubkey identity) {
    return Optional.ofNullable(members.get(identity));
  }

  public boolean hasRemoved(Pubkey identity) {
    return removed.contains(identity) && !members.containsKey(identity);
  }

  public Optional<Listed> named(String name) {
    return Optional.ofNullable(names.get(Naming.fold(name))).flatMap(this::member);
  }

  /**
   * The change with a new key, if one is due before anything more is sealed.
   *
   * @param sealingKey gives an identity's current key
   */
  public Change withKeyIfDue(
      Change change,
      Map<Pubkey, GroupKey> held,
      long now,
      UnaryOperator<Pubkey> sealingKey,
      Function<Pubkey, DeviceLog> devices) {
    Change due =
        withKeyIfDue(
            change, held, now, invite -> !devices.apply(invite.identity()).stands(invite.by()));
    ObjectNode renewed = Json.object();
    members.forEach(
        (identity, listed) -> {
          Pubkey key = sealingKey.apply(identity);
          if (!key.equals(listed.wrappedTo)) {
            renewed.put(identity.toString(), key.toString());
          }
        });
    return renewed.isEmpty()
        ? due
        : new Change(due.fields().deepCopy().set("renewed", renewed), true, due.invite());
  }

  @Override
  protected void change(Entry entry) {
    if (length() >= ENTRIES && !entry.op().equals("remove")) {
      throw ErrorCode.RATE_LIMITED.because(
          "The project's log has " + ENTRIES + " entries, which is the limit. Start another.");
    }
    // First, since the entry may take out one whom it names.
    entry.json().path("renewed").forEachEntry((identity, key) -> renew(entry, identity, key));
    switch (entry.op()) {
      case "start" -> applyStart(entry);
      case "add" -> applyAdd(entry);
      case "invite" -> applyInvite(entry);
      case "accept" -> applyAccept(entry);
      case "remove" -> applyRemove(entry);
      case "rotate" -> signer(entry);
      default -> throw unknownOp();
    }
  }

  @Override
  public boolean belongs(Pubkey identity, Pubkey device) {
    return members.containsKey(identity);
  }

  @Override
  protected Map<Pubkey, Pubkey> belonging() {
    return members.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, listed -> listed.getValue().wrappedTo));
  }

  private void renew(Entry entry, String identity, JsonNode key) {
    require(entry.json().has("key"), "It needs a new key.");
    Listed old = present(Pubkey.parse(identity));
    members.put(
        old.member.pubkey(),
        new Listed(old.member, Pubkey.parse(key.asText()), old.owner, old.addedBy));
  }

  private void applyStart(Entry entry) {
    start = entry;
    require(ProjectNames.project(project()).equals(project()), "Its name is in lower case.");
    for (JsonNode json : entry.json().path("members")) {
      put(new Listed(memberIn(json), keyIn(json, WRAPPED_TO), null, entry.by()));
    }
    requireAdmin(entry, "found it");
  }

  private void applyAdd(Entry entry) {
    requireAdmin(entry, "let others in");
    JsonNode json = entry.json().path("member");
    Member member = memberIn(json);
    Listed before = members.get(member.pubkey());
    if (before == null) {
      Pubkey owner = member.role() == Member.Role.BOT ? entry.identity() : null;
      put(new Listed(member, keyIn(json, WRAPPED_TO), owner, entry.by()));
      return;
    }
    if (!before.equals(named(member.name()).orElse(null))) {
      throw alreadyListed(before);
    }
    if (member.role() != Member.Role.ADMIN) {
      stepDown(before);
    }
    // A bot from before the project was sealed has no owner until an admin adds it again.
    boolean adopted =
        before.owner == null && before.member.equals(member) && member.role() == Member.Role.BOT;
    Pubkey owner = adopted ? entry.identity() : before.owner;
    members.put(member.pubkey(), new Listed(member, before.wrappedTo, owner, before.addedBy));
  }

  private void applyInvite(Entry entry) {
    requireAdmin(entry, "let others in");
    require(Json.text(entry.json(), "purpose").equals("member"), "It invites no member.");
    requireLifetime(entry, INVITE_MS);
    requireFree(member(entry.json(), entry.key("to")).name());
    addInvite(entry, OPEN_INVITES);
  }

  private void applyAccept(Entry entry) {
    Entry invite = useInvite(entry);
    put(
        new Listed(
            member(invite.json(), entry.identity()), entry.key(WRAPPED_TO), null, invite.by()));
  }

  private void applyRemove(Entry entry) {
    Listed signer = signer(entry);
    Listed leaving = present(entry.key("member"));
    if (!leaving.equals(signer)) {
      requireAdmin(entry, "remove others");
    }
    takeOut(leaving);
    exposeKey();
  }

  private void takeOut(Listed leaving) {
    stepDown(leaving);
    Pubkey identity = leaving.member.pubkey();
    members.remove(identity);
    removed.add(identity);
    names.remove(Naming.fold(leaving.member.name()));
    members.values().stream()
        .filter(bot -> identity.equals(bot.owner))
        .toList()
        .forEach(this::takeOut);
  }

  private void stepDown(Listed one) {
    if (!isAdmin(one)) {
      return;
    }
    if (members.values().stream().filter(MemberLog::isAdmin).count() == 1) {
      throw ErrorCode.NOT_ALLOWED.because(
          "%s is the only admin of %s. Invite another with --admin first, or delete the project."
              .formatted(one.member.name(), project()));
    }
    closeInvites(invite -> invite.identity().equals(one.member.pubkey()));
  }

  private void put(Listed listed) {
    Member member = listed.member;
    if (members.containsKey(member.pubkey())) {
      throw alreadyListed(present(member.pubkey()));
    }
    requireFree(member.name());
    members.put(member.pubkey(), listed);
    names.put(Naming.fold(member.name()), member.pubkey());
  }

  private RollcallException alreadyListed(Listed listed) {
    return ErrorCode.NAME_TAKEN.because(
        "That key is already a member of %s, as %s. Use that name."
            .formatted(project(), listed.member.name()));
  }

  private void requireFree(String name) {
    if (named(name).isPresent()) {
      throw ErrorCode.NAME_TAKEN.because(
          "%s already names another key in %s. Choose another name, or remove that member first."
              .formatted(name, project()));
    }
  }

  private Listed present(Pubkey identity) {
    return member(identity)
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_MEMBER.because(identity + " is no member of " + project() + "."));
  }

  private Listed signer(Entry entry) {
    return member(entry.identity())
        .orElseThrow(
            () ->
                ErrorCode.NOT_ALLOWED.because(
                    "Only a member of " + project() + " may do that. Ask an admin for an invite."));
  }

  private void requireAdmin(Entry entry, String action) {
    if (!isAdmin(signer(entry))) {
      throw ErrorCode.NOT_ALLOWED.because(
          "Only an admin of "
              + project()
              + " may "
              + action
              + ". `rollcall project members` shows whom to ask.");
    }
  }

  private static boolean isAdmin(Listed listed) {
    return listed.member.role() == Member.Role.ADMIN;
  }

  private static Member memberIn(JsonNode json) {
    return member(json, keyIn(json, "identity"));
  }

  private static Member member(JsonNode json, Pubkey identity) {
    String role = Json.text(json, "role");
    require(List.of("admin", "member", "bot").contains(role), "A role is admin, member or bot.");
    return new Member(
        ProjectNames.member(Json.text(json, "name")),
        identity,
        Member.Role.valueOf(role.toUpperCase(Locale.ROOT)));
  }

  private static Pubkey keyIn(JsonNode json, String field) {
    return Pubkey.parse(Json.text(json, field));
  }

  private static ObjectNode toJson(Member member, Pubkey wrappedTo) {
    return Json.object()
        .put("name", member.name())
        .put("identity", member.pubkey().toString())
        .put("role", member.role().toString())
        .put(WRAPPED_TO, wrappedTo.toString());
  }
}
