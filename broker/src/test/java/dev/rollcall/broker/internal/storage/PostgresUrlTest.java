package dev.rollcall.broker.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.RollcallException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGProperty;

class PostgresUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgresql://ann@db/mail                        | postgresql://ann@db:5432/mail       | from-env
          ' POSTGRES://ann:p%40ss+x@db:1/mail '           | postgresql://ann@db:1/mail          | p@ss+x
          postgresql://ann:a@b/c:d#e@db/mail              | postgresql://ann@db:5432/mail       | a@b/c:d#e
          postgresql://ann@[::1]:2,b/my%20mail            | postgresql://ann@[::1]:2,b:5432/my mail | from-env
          jdbc:postgresql://db/mail?user=ann&password=a@b | postgresql://ann@db:5432/mail       | a@b
          postgresql://?host=db&port=3&user=ann           | postgresql://ann@db:3/ann           | from-env
          """)
  void readsWhatPeopleType(String typed, String shown, String password) {
    PostgresUrl url = PostgresUrl.parse(typed, Map.of("PGPASSWORD", "from-env"));

    assertThat(url).hasToString(shown);
    assertThat(url.properties()).containsEntry("password", password);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgresql:/ann:secret@db/mail               | looks like
          postgresql://ann:secret%zz@db/mail           | Percent-encode
          postgresql://ann:secret?x@db/mail            | Percent-encode
          postgresql://ann:secret@db:99999/mail        | looks like
          postgresql://ann:secret@db/mail?sslmod=allow | no parameter sslmod
          postgresql://ann:secret@/mail?host=/run      | Unix socket
          postgresql://ann:secret@db/mail?sslrootcert=system&sslmode=require | needs sslmode=verify-full
          """)
  void refusesWithoutRepeatingThePassword(String typed, String advice) {
    assertThatThrownBy(() -> PostgresUrl.parse(typed, Map.of()))
        .isInstanceOf(RollcallException.class)
        .hasMessageContaining(advice)
        .hasMessageNotContaining("secret");
  }

  @ParameterizedTest
  @CsvSource({
    "sslmode=require&channel_binding=require, CHANNEL_BINDING, require",
    "gssencmode=disable, GSS_ENC_MODE, disable",
    "sslnegotiation=direct, SSL_NEGOTIATION, direct",
    "require_auth=scram-sha-256, REQUIRE_AUTH, scram-sha-256",
    "keepalives_idle=30, TCP_KEEP_ALIVE, true",
    "sslrootcert=system, SSL_MODE, verify-full",
    "sslrootcert=system, SSL_FACTORY, org.postgresql.ssl.DefaultJavaSSLFactory",
    "sslrootcert=system, SSL_ROOT_CERT,"
  })
  void takesPsqlsNamesForTheDriversSettings(String query, PGProperty setting, String value) {
    PostgresUrl url = PostgresUrl.parse("postgresql://ann@db/mail?" + query, Map.of());

    assertThat(setting.getOrDefault(url.properties())).isEqualTo(value);
  }
}
