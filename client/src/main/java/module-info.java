/** The library that agents embed. */
module dev.rollcall.client {
  requires transitive dev.rollcall.protocol;
  requires java.sql;
  requires okhttp3;
  requires org.apache.commons.text;
  requires org.slf4j;
  requires org.xerial.sqlitejdbc;

  exports dev.rollcall.client;
  exports dev.rollcall.client.person;
  exports dev.rollcall.client.projects;
  exports dev.rollcall.client.swarm;

  opens dev.rollcall.client.internal.projects to
      com.fasterxml.jackson.databind;
  opens dev.rollcall.client.swarm to
      com.fasterxml.jackson.databind;

  uses dev.rollcall.client.Provider;

  provides dev.rollcall.client.Provider with
      dev.rollcall.client.internal.session.SessionProvider;
}
