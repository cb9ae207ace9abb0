package dev.rollcall.tools.timing;

import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.SigningKey;

/** The commands that set things up and steer them. They run only when their part is named. */
final class RareCommands extends CommandScript {
  RareCommands() {
    run("--help", "project list", "project create brief", "project delete brief --yes");
    untimed(site -> site.id = SigningKey.generate().pubkey().toString());
    run("pair request ID", "peer add guest ID", "peer remove guest");
    run("project invite web guest ID", "project trust web guest ID", "project remove web guest");
    untimed(site -> site.id = Hex.random(4));
    run("bot create web bot-ID", "bot revoke web bot-ID");
    untimed(Site::postRequest);
    untimed(site -> site.agent.claim(site.id));
    run("requests ID", "renew-claim ID", "release ID", "cancel ID");
    run("swarm web autoscale", "swarm web report reviews", "swarm web quota 0");
    run("swarm web hold", "swarm web stop", "swarm web resume");
  }
}
