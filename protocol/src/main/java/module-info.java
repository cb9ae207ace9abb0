/** What brokers and clients agree on. */
module dev.rollcall.protocol {
  requires transitive com.fasterxml.jackson.databind;
  requires transitive org.jspecify;
  requires org.bouncycastle.provider;

  exports dev.rollcall.protocol;
  exports dev.rollcall.protocol.identity;
  exports dev.rollcall.protocol.projects;
  exports dev.rollcall.protocol.swarm;
}
