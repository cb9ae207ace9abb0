package dev.rollcall.client.internal.contacts;

import dev.rollcall.client.Presence;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What mail needs from the layer of projects: each call brings {@link Contacts} up to date. */
public interface ProjectDirectory {
  /**
   * The way to someone in a project.
   *
   * @param from this session's agent, if it has one in that project
   * @param ageMs since the recipient was last seen, if it is an agent
   * @param wakeable whether mail rouses it, if it is an agent
   * @param ttlMs how long such mail usually waits
   */
  record Found(
      Address from,
      Address to,
      Presence presence,
      @Nullable Long ageMs,
      @Nullable Boolean wakeable,
      long ttlMs) {}

  /** Refuses an agent whose owner was removed, or has another key than this home knows. */
  Found find(Recipient.ToAgent agent);

  /** Refuses an address that is not, or is no longer, that member's. */
  Found find(Recipient.ToMember member, Optional<Address> wroteFrom);

  /** The agents of this name in the home's projects, as far as their brokers answer. */
  List<Recipient.ToAgent> agentsNamed(String name);

  /** Asks who a sender is. Returns false if this relay is not the one to say. */
  boolean refresh(Relay relay, Contacts.KnownProject project, Address sender, Address mailbox);

  /** Whether this relay is the project's broker, and now shows it without that key's identity. */
  boolean lacksMember(Relay relay, String project, Pubkey key);

  /** Asks who is in each project that the home has at this relay. */
  void refreshAll(Relay relay);

  /** The mailbox of the agent that this session is, if it has joined. */
  Optional<Address> ownAgent();
}
