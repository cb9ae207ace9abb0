package dev.rollcall.client.internal.contacts;

import dev.rollcall.client.Peers;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.home.PeerFile;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Who is who, as the home has it stored. Every answer is a local read, and so the same in each of
 * the home's processes. A name stands for an identity: the key that was first seen under it.
 */
public record Contacts(Store store, PeerFile peers, Identities identities) {
  /**
   * @param id its broker's, which tells it from another project of that name
   * @param relay where it was last found
   */
  public record KnownProject(String id, String name, @Nullable RelayUrl relay) {}

  /**
   * @param owner the identity that made it, if it is a bot
   */
  public record KnownMember(String name, Pubkey identity, @Nullable Pubkey owner) {}

  /**
   * Whether a sender may write to a mailbox.
   *
   * @param name what this home calls them there; null if they may not
   * @param project whose members must be refreshed before that answer counts
   */
  public record Permission(@Nullable String name, @Nullable KnownProject project) {}

  /**
   * A project's members may write to this home's agents in it, and to its person. An agent that
   * this home has written to may answer any of its sessions, and so may its owner. Peers may write
   * everywhere.
   */
  public Permission mayWrite(Address sender, Address mailbox) {
    KnownProject project =
        mailbox.isHome()
            ? null
            : projectBetween(sender, mailbox)
                .or(() -> projectOfOwner(sender))
                .or(() -> projectWithPerson(sender, mailbox))
                .orElse(null);
    Optional<String> member =
        project == null ? Optional.empty() : nameIn(project, underIdentity(sender));
    return new Permission(member.or(() -> peerName(sender.pubkey())).orElse(null), project);
  }

  /** What this home calls a key's identity. A person may have added any one of its devices. */
  public Optional<String> peerName(Pubkey key) {
    Pubkey identity = identities.identityOf(key);
    if (identity.equals(identities.own())) {
      return Optional.of(Peers.SELF);
    }
    return peers
        .nameOf(identity)
        .or(
            () ->
                identities.devices(identity).stream()
                    .filter(device -> identities.identityOf(device).equals(identity))
                    .flatMap(device -> peers.nameOf(device).stream())
                    .findFirst());
  }

  /** The identity that a peer's name, {@code self} or any device's key stands for. */
  public Pubkey resolve(String peer) {
    return identities.identityOf(peers.resolve(peer));
  }

  /** A device's address as projects know it, whose members are identities. */
  public Address underIdentity(Address address) {
    return new Address(identities.identityOf(address.pubkey()), address.sessionId());
  }

  /** {@code PROJECT/AGENT} or {@code PROJECT/@MEMBER}, if the address is a member's. */
  public Optional<String> nameIn(KnownProject project, Address address) {
    return first(
            """
        SELECT coalesce(a.name, '@' || m.name) FROM members m
        LEFT JOIN agents a ON a.project = m.project AND a.address = ?3
        WHERE m.project = ?1 AND m.listed = ?2 AND m.identity = ?2
        """,
            project.id(),
            address.pubkey(),
            address)
        .map(name -> project.name() + "/" + name);
  }

  /**
   * Where to seal mail for an agent that was written to, unless its owner has gone or changed key.
   */
  public Optional<Address> addressOf(Recipient.ToAgent agent) {
    return first(
            """
        SELECT address FROM agents a JOIN projects p ON p.id = a.project
        JOIN members m ON m.project = a.project AND m.listed = substr(address, 1, 64) AND m.identity = m.listed
        WHERE p.name = ? AND a.name = ? AND written_to
        """,
            agent.project(),
            agent.name())
        .map(Address::parse);
  }

  /** Some of the projects that this home knows. */
  public List<String> projectNames(int limit) {
    return texts("SELECT DISTINCT name FROM projects ORDER BY name LIMIT ?", limit);
  }

  /** The identities that go by this name in the home's projects. */
  public List<Pubkey> membersNamed(String name) {
    String query =
        "SELECT DISTINCT identity FROM members WHERE listed = identity AND name = ? COLLATE NOCASE";
    return texts(query, name.strip()).stream().map(Pubkey::parse).toList();
  }

  public Optional<String> ownAgentAt(Address mailbox) {
    return first(
        "SELECT p.name || '/' || a.name FROM agents a JOIN projects p ON p.id = a.project WHERE address = ? AND joined",
        mailbox);
  }

  /** The members whom the project last listed under another key than their identity. */
  public List<String> changedKeys(String projectId) {
    return texts("SELECT name FROM members WHERE project = ? AND listed != identity", projectId);
  }

  /**
   * Stores that a project lists a member under a key, and returns whether that is their identity.
   */
  public boolean noteMember(KnownProject project, String name, Pubkey key) {
    String folded = Naming.fold(name);
    if (first(
            "SELECT name FROM members WHERE project = ? AND folded = ? AND name = ? AND listed = ?",
            project.id(),
            folded,
            name,
            key)
        .isEmpty()) {
      write(project, sql -> list(sql, project, name, key));
    }
    return identityOf(project, name).equals(Optional.of(key));
  }

  /** Stores a project's whole list of members. */
  public void noteMembers(KnownProject project, Map<String, Pubkey> members) {
    write(
        project,
        sql -> {
          sql.update("UPDATE members SET listed = NULL WHERE project = ?", project.id());
          members.forEach((name, key) -> list(sql, project, name, key));
        });
  }

  /** Stores a list that a project's admins signed, which also says whose key a name is. */
  public static void noteSignedMembers(Sql sql, KnownProject project, List<KnownMember> members) {
    noteProject(sql, project);
    sql.update("UPDATE members SET listed = NULL WHERE project = ?", project.id());
    for (KnownMember member : members) {
      sql.update(
          "REPLACE INTO members (project, folded, name, identity, listed, owner) VALUES (?1, ?2, ?3, ?4, ?4, ?5)",
          project.id(),
          Naming.fold(member.name()),
          member.name(),
          member.identity(),
          member.owner());
    }
  }

  /** The present member that an identity is. */
  public Optional<KnownMember> memberWith(KnownProject project, Pubkey identity) {
    return store.read(
        sql ->
            sql.first(
                "SELECT name, owner FROM members WHERE project = ?1 AND listed = ?2 AND identity = ?2",
                row -> {
                  String owner = row.getString("owner");
                  return new KnownMember(
                      row.getString("name"), identity, owner == null ? null : Pubkey.parse(owner));
                },
                project.id(),
                identity));
  }

  public void noteNoMember(KnownProject project, Pubkey key) {
    store.commit(sql -> unlist(sql, project, key));
  }

  /** The key that this home knows a member by, also once they have left. */
  public Optional<Pubkey> identityOf(KnownProject project, String member) {
    return first(
            "SELECT identity FROM members WHERE project = ? AND folded = ?",
            project.id(),
            Naming.fold(member))
        .map(Pubkey::parse);
  }

  /** Takes a member's key on a person's word. */
  public void trust(KnownProject project, String member, Pubkey key) {
    write(
        project,
        sql -> {
          list(sql, project, member, key);
          sql.update(
              "UPDATE members SET identity = listed WHERE project = ? AND folded = ?",
              project.id(),
              Naming.fold(member));
        });
  }

  /** Stores which agent is at an address, or with null that none is. */
  public void noteAgent(KnownProject project, Address address, @Nullable String name) {
    Optional<String> known =
        first("SELECT name FROM agents WHERE address = ? AND project = ?", address, project.id());
    if (!known.equals(Optional.ofNullable(name))) {
      write(
          project,
          sql -> {
            sql.update(
                "DELETE FROM agents WHERE project = ?1 AND (address = ?2 OR name = ?3) AND NOT joined",
                project.id(),
                address,
                name);
            sql.update(
                "INSERT OR IGNORE INTO agents (address, project, name) VALUES (?, ?, ?)",
                address,
                project.id(),
                name);
          });
    }
  }

  /** Lets the agent at this address answer, and makes it the one that its name stands for. */
  public void noteWrittenTo(KnownProject project, Recipient.ToAgent agent, Address address) {
    if (!addressOf(agent).equals(Optional.of(address))) {
      noteAgent(project, address, agent.name());
      forget(agent);
      write(
          project,
          sql ->
              sql.update(
                  "UPDATE agents SET written_to = 1 WHERE address = ? AND project = ?",
                  address,
                  project.id()));
    }
  }

  /** After this, no mail for the name goes out until its project has said where it is. */
  public void forget(Recipient.ToAgent agent) {
    store.commit(
        sql ->
            sql.update(
                "UPDATE agents SET written_to = 0 WHERE name = ? AND project IN (SELECT id FROM projects WHERE name = ?)",
                agent.name(),
                agent.project()));
  }

  /** Opens one of this home's mailboxes to a project's members. It can be one project's only. */
  public void noteJoined(KnownProject project, Address mailbox, String agent) {
    if (first(
            "SELECT project FROM agents WHERE address = ? AND joined AND project != ?",
            mailbox,
            project.id())
        .isPresent()) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker gave the agent the mailbox of one in another project, so it was not joined.");
    }
    write(
        project,
        sql ->
            sql.update(
                "INSERT INTO agents (address, project, name, joined) VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET joined = 1",
                mailbox,
                project.id(),
                agent));
  }

  private Optional<KnownProject> projectBetween(Address sender, Address mailbox) {
    return firstProject(
        """
        SELECT id, p.name, relay FROM agents a JOIN projects p ON p.id = a.project
        WHERE (address = ?1 AND joined) OR (address = ?2 AND written_to) ORDER BY address = ?1 AND joined DESC
        """,
        mailbox,
        sender);
  }

  private static void list(Sql sql, KnownProject project, String name, Pubkey key) {
    unlist(sql, project, key);
    sql.update(
        """
        INSERT INTO members (project, folded, name, identity, listed) VALUES (?1, ?2, ?3, ?4, ?4)
        ON CONFLICT DO UPDATE SET name = ?3, listed = ?4
        """,
        project.id(),
        Naming.fold(name),
        name,
        key);
  }

  private static int unlist(Sql sql, KnownProject project, Pubkey key) {
    return sql.update(
        "UPDATE members SET listed = NULL WHERE project = ? AND listed = ?", project.id(), key);
  }

  /** Synced, since a first key that was lost could be swapped unnoticed. */
  private void write(KnownProject project, Consumer<Sql> change) {
    store.commitDurably(
        sql -> {
          change.accept(sql);
          return noteProject(sql, project);
        });
  }

  private static int noteProject(Sql sql, KnownProject project) {
    return sql.update(
        "INSERT INTO projects (id, name, relay) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET relay = ?3 WHERE name = ?2",
        project.id(),
        project.name(),
        project.relay());
  }

  private Optional<String> first(String query, Object... arguments) {
    return store.read(sql -> sql.text(query, arguments));
  }

  /** Its key could sign as the agent anyway. A peer needs no project, and keeps their own name. */
  private Optional<KnownProject> projectOfOwner(Address sender) {
    if (peerName(sender.pubkey()).isPresent()) {
      return Optional.empty();
    }
    Pubkey identity = identities.identityOf(sender.pubkey());
    return firstProject(
        """
        SELECT id, p.name, relay FROM agents a JOIN projects p ON p.id = a.project
        WHERE address > ?1 || '#' AND address < ?1 || '$' AND written_to ORDER BY p.name
        """,
        identity);
  }

  /** One of the home's own projects, of which a member who is no peer writes to the person. */
  private Optional<KnownProject> projectWithPerson(Address sender, Address mailbox) {
    if (!mailbox.sessionId().equals(Address.PERSON) || peerName(sender.pubkey()).isPresent()) {
      return Optional.empty();
    }
    Pubkey identity = identities.identityOf(sender.pubkey());
    return firstProject(
        """
        SELECT p.id, p.name, p.relay FROM members m JOIN project_pins p ON p.id = m.project
        WHERE m.listed = ?1 AND m.identity = ?1 ORDER BY p.name
        """,
        identity);
  }

  private List<String> texts(String query, Object... arguments) {
    return store.read(sql -> sql.texts(query, arguments));
  }

  private Optional<KnownProject> firstProject(String query, Object... arguments) {
    return store.read(sql -> sql.first(query, Contacts::knownProject, arguments));
  }

  private static KnownProject knownProject(ResultSet row) throws SQLException {
    String relay = row.getString("relay");
    return new KnownProject(
        row.getString("id"), row.getString("name"), relay == null ? null : RelayUrl.parse(relay));
  }
}
