package dev.rollcall.broker.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/**
 * A {@code postgresql://} URL as psql takes it, in the form that the driver needs. No message made
 * here repeats the URL, which may hold a password.
 */
public final class PostgresUrl {
  // The password runs to the last @ before the parameters, so one that is not escaped does no harm.
  private static final Pattern FORM =
      Pattern.compile(
          "(?i:(?:jdbc:)?postgres(?:ql)?)://(?:(?<user>[^:?/]*)(?::(?<password>[^?]*))?@)?"
              + "(?<hosts>[^/?@]*)(?:/(?<dbname>[^?@]*))?(?:\\?(?<parameters>.*))?");
  private static final Pattern HOST =
      Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?");

  private static final Map<String, String> VARIABLES =
      Map.of(
          "user", "PGUSER",
          "password", "PGPASSWORD",
          "dbname", "PGDATABASE",
          "host", "PGHOST",
          "port", "PGPORT",
          "sslmode", "PGSSLMODE",
          "sslrootcert", "PGSSLROOTCERT",
          "channel_binding", "PGCHANNELBINDING");
  private static final Map<String, String> DRIVERS_NAMES =
      Map.of(
          "application_name", "ApplicationName",
          "connect_timeout", "connectTimeout",
          "channel_binding", "channelBinding",
          "gssencmode", "gssEncMode",
          "krbsrvname", "kerberosServerName",
          "require_auth", "requireAuth",
          "sslnegotiation", "sslNegotiation");

  /** These only tune psql's own connection, and the broker chooses for itself. */
  private static final Set<String> IGNORED =
      Set.of(
          "client_encoding",
          "fallback_application_name",
          "keepalives",
          "keepalives_count",
          "keepalives_idle",
          "keepalives_interval",
          "load_balance_hosts",
          "sslcompression",
          "tcp_user_timeout");

  private final String hosts;
  private final String database;
  private final Properties properties = new Properties();

  private PostgresUrl(Map<String, String> parts) {
    String port = Objects.requireNonNullElse(parts.remove("port"), "5432");
    hosts =
        Stream.of(Objects.requireNonNullElse(parts.remove("host"), "localhost").split(",", -1))
            .map(host -> withPort(host, port))
            .collect(Collectors.joining(","));
    String user = parts.computeIfAbsent("user", name -> System.getProperty("user.name"));
    database = Objects.requireNonNullElse(parts.remove("dbname"), user);
    if (parts.remove("target_session_attrs") != null || hosts.contains(",")) {
      properties.setProperty("targetServerType", "primary");
    }
    properties.setProperty("ApplicationName", "rollcall");
    properties.setProperty("connectTimeout", "5");
    properties.setProperty("socketTimeout", "30");
    properties.setProperty("tcpKeepAlive", "true");
    parts.keySet().removeAll(IGNORED);
    if (parts.remove("sslrootcert", "system")) {
      trustPublicAuthorities(parts);
    }
    parts.forEach(this::set);
    // The server's details quote rows, and so would put mail in the log.
    properties.setProperty("logServerErrorDetail", "false");
  }

  /** What the URL leaves out comes from PGPASSWORD and its kin, or else from {@code ~/.pgpass}. */
  public static PostgresUrl parse(String url, Map<String, String> environment) {
    Matcher form = FORM.matcher(url.strip());
    if (!form.matches()) {
      throw malformed();
    }
    Map<String, String> parts = new HashMap<>();
    VARIABLES.forEach((name, variable) -> put(parts, name, environment.get(variable)));
    put(parts, "host", decode(form.group("hosts")));
    for (String name : List.of("user", "password", "dbname")) {
      put(parts, name, decode(form.group(name)));
    }
    for (String pair : Objects.requireNonNullElse(form.group("parameters"), "").split("&")) {
      String[] sides = pair.split("=", 2);
      if (sides.length == 2) {
        put(parts, sides[0], decode(sides[1]));
      } else if (!pair.isEmpty()) {
        throw malformed();
      }
    }
    return new PostgresUrl(parts);
  }

  String jdbcUrl() {
    return "jdbc:postgresql://" + hosts + "/" + URLEncoder.encode(database, UTF_8);
  }

  Properties properties() {
    return (Properties) properties.clone();
  }

  Connection connect() throws SQLException {
    return new Driver().connect(jdbcUrl(), properties);
  }

  public RollcallException unusable(SQLException failure) {
    String reason = String.valueOf(failure.getMessage()).replaceFirst("^(FATAL|ERROR): ", "");
    String advice =
        reason.contains("password") ? " Give the password in PGPASSWORD or ~/.pgpass." : "";
    return ErrorCode.STORAGE_FAILED.because(
        "Cannot use %s as the broker's database: %s.%s"
            .formatted(this, reason.replaceFirst("\\.$", ""), advice),
        failure);
  }

  /** Without the password and the parameters. */
  @Override
  public String toString() {
    return "postgresql://" + properties.getProperty("user") + "@" + hosts + "/" + database;
  }

  // The driver would look for a file called "system". As in psql, the host's name must be checked.
  private static void trustPublicAuthorities(Map<String, String> parts) {
    if (!parts.computeIfAbsent("sslmode", name -> "verify-full").equals("verify-full")) {
      throw ErrorCode.BAD_URL.because("sslrootcert=system needs sslmode=verify-full.");
    } else if (parts.containsKey("sslcert")) {
      throw ErrorCode.BAD_URL.because(
          "Beside sslcert, sslrootcert must name a file, such as /etc/ssl/certs/ca-certificates.crt.");
    }
    parts.put("sslfactory", DefaultJavaSSLFactory.class.getName());
  }

  // The driver would ignore a mistyped sslmode, and connect without checking the server.
  private void set(String name, String value) {
    String driversName = DRIVERS_NAMES.getOrDefault(name, name);
    if (PGProperty.forName(driversName) == null) {
      throw name.matches("\\w+")
          ? ErrorCode.BAD_URL.because(
              "PostgreSQL's driver has no parameter " + name + ". Remove it from the URL.")
          : malformed();
    }
    properties.setProperty(driversName, value);
  }

  private static String withPort(String host, String port) {
    if (host.startsWith("/")) {
      throw ErrorCode.BAD_URL.because(
          "The broker reaches PostgreSQL over TCP, not a Unix socket. Name a host, such as localhost.");
    }
    String whole = host.matches(".*:\\d+") ? host : host + ":" + port;
    Matcher form = HOST.matcher(whole);
    if (!form.matches() || !isPort(Integer.parseInt(form.group(2).substring(1)))) {
      throw malformed();
    }
    return whole;
  }

  private static boolean isPort(int number) {
    return number > 0 && number <= 0xffff;
  }

  private static void put(Map<String, String> parts, String name, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      parts.put(name, value);
    }
  }

  private static @Nullable String decode(@Nullable String text) {
    try {
      // A plus is a space only in forms.
      return text == null ? null : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw malformed();
    }
  }

  private static RollcallException malformed() {
    return ErrorCode.BAD_URL.because(
        "A database's URL looks like postgresql://USER@HOST:5432/NAME?sslmode=verify-full. Percent-encode a password in it, or give the password in PGPASSWORD.");
  }
}
