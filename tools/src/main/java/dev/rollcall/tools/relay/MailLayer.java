package dev.rollcall.tools.relay;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.Address;
import dev.rollcall.tools.cli.Context;
import java.util.Optional;

/** What a layer above the relay adds to the mail commands: more recipients, and more mail. */
public interface MailLayer {
  Sent send(Rollcall client, Draft draft);

  /** The words for mail that went to one of the layer's own recipients. */
  Optional<String> describe(Draft draft, Sent sent);

  /** What people call one of the session's mailboxes, if it is the layer's. */
  Optional<String> nameOf(Rollcall client, Address mailbox);

  /** Makes the layer's mail part of the session's next fetch. */
  void collect(Rollcall client, Context context);

  /** Keeps the layer's mail coming until the session closes. */
  void follow(Rollcall client, Context context);
}
