package dev.rollcall.client.internal.contacts;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an identity's devices need from the layer of projects. It covers those that the home has
 * named.
 */
public interface ProjectKeys {
  /**
   * A project as one device tells another of it.
   *
   * @param anchor null if it is readable
   */
  record Named(String name, String id, RelayUrl relay, Line.@Nullable Anchor anchor) {}

  List<Named> named();

  /** Takes a project from another device, unless this home has a sealed one of that name. */
  void adopt(Named project);

  /** Reads on in the log of each sealed project that can be reached. */
  void followAll();

  /** Makes a new key wherever one is due, and returns why that failed, by project. */
  Map<String, RollcallException> renewKeys();

  /** The present members and bots whom these devices let in, each as {@code PROJECT/@MEMBER}. */
  List<String> addedBy(Collection<Pubkey> devices);

  /** The pins that fell with these revoked devices, each as {@code PROJECT: TEXT}. */
  List<String> pinnedBy(Collection<Pubkey> devices);
}
