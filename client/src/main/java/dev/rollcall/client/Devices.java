package dev.rollcall.client;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The homes that are one identity. Peers and projects accept each, and need do nothing. */
public interface Devices {
  /** One home of the identity. */
  record Device(String name, Pubkey key, boolean revoked) {}

  /**
   * A line for one more device.
   *
   * @param recovery a new recovery line, if the identity had none; no home stores it
   */
  record Invitation(Line invite, @Nullable Line recovery) {}

  /**
   * What using a line did.
   *
   * @param recovery the next recovery line, if the last was spent on this
   * @param problems what did not come along, by relay or project
   */
  record Link(Pubkey identity, @Nullable Line recovery, Map<String, RollcallException> problems) {}

  /**
   * What a revocation did.
   *
   * @param fallen oldest first; none if it had been done already
   * @param added what they left for a person to check, such as {@code member shop/@eve} or {@code
   *     peer eve}
   * @param pins what they had pinned, which is no longer shown, each as {@code PROJECT: TEXT}
   * @param problems the relays that were not told, and the projects that still have their old key
   */
  record Revocation(
      List<Device> fallen,
      List<String> added,
      List<String> pins,
      Map<String, RollcallException> problems) {}

  /** Oldest first, revoked ones too. If no relay answers, as this home last saw them. */
  List<Device> list();

  /** Whose device a key is, a peer's too, as far as this home knows. It asks no relay. */
  Pubkey identityOf(Pubkey key);

  /** Makes a line that works once, within 15 minutes. */
  Invitation invite();

  /**
   * Makes the line that works after every device is lost. Only a lone device may make the first.
   *
   * @param replaced the present one, if there is one
   */
  Line recovery(@Nullable Line replaced);

  /**
   * Makes this home, which has no peers, projects or mail, a device of the line's identity. Relays,
   * peers and projects come along. If it fails half way, it can be run again.
   */
  Link link(Line line, String deviceName);

  /**
   * Takes out a device and those that it added, and replaces the keys that they knew. Running it
   * again finishes what had problems.
   *
   * @param device its name, its key, or 8 or more of the key's first digits
   * @param keep those among the added that stay
   */
  Revocation revoke(String device, List<String> keep);

  /**
   * Takes the relay's history of a peer's devices, or of {@code self}'s, after {@code
   * CHAIN_CHANGED}.
   */
  List<Device> trust(String peer);

  /** Exchanges peers and projects with the other devices now. With no others, it asks no relay. */
  Reach sync();
}
