package dev.rollcall.broker;

import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.PostgresUrl;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.protocol.ErrorCode;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a broker keeps its data: a SQLite file, or a PostgreSQL database. */
public final class DatabaseLocation {
  static final DatabaseLocation MEMORY = new DatabaseLocation(null, null);

  private static final Pattern POSTGRES = Pattern.compile("(?is)\\s*(jdbc:)?postgres(ql)?:.*");
  private static final Pattern OTHER_DATABASE =
      Pattern.compile("(?is)\\s*([a-z][a-z0-9+:]+://|(host|dbname|user|password)=).*");

  final @Nullable Path file;
  final @Nullable PostgresUrl postgres;

  private DatabaseLocation(@Nullable Path file, @Nullable PostgresUrl postgres) {
    this.file = file;
    this.postgres = postgres;
  }

  public static DatabaseLocation file(Path file) {
    return new DatabaseLocation(file, null);
  }

  /**
   * @param url such as {@code postgresql://rollcall@db.example/rollcall?sslmode=verify-full}
   * @param environment where PGPASSWORD and its kin are looked up, for what the URL leaves out
   */
  public static DatabaseLocation postgres(String url, Map<String, String> environment) {
    return new DatabaseLocation(null, PostgresUrl.parse(url, environment));
  }

  /** Reads the value of {@code --db}. A mistyped URL is refused, not made into a file's name. */
  public static DatabaseLocation parse(String text, Path folder, Map<String, String> environment) {
    if (POSTGRES.matcher(text).matches()) {
      return postgres(text, environment);
    } else if (OTHER_DATABASE.matcher(text).matches()) {
      throw ErrorCode.BAD_URL.because(
          "--db takes a file's path, or a URL that starts with postgresql://.");
    }
    return file(folder.resolve(text));
  }

  Storage open() {
    if (postgres != null) {
      return new Storage.Shared(PostgresDatabase.open(postgres));
    }
    return new Storage.Own(file == null ? SqliteDatabase.inMemory() : SqliteDatabase.open(file));
  }

  /** Never shows a password. */
  @Override
  public String toString() {
    return postgres != null ? postgres.toString() : file != null ? file.toString() : "memory";
  }
}
