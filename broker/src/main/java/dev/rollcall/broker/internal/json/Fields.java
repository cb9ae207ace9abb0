package dev.rollcall.broker.internal.json;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the members of one JSON object, and refuses a name that comes twice. */
public final class Fields {
  private final JsonScanner json;
  private final List<String> known;
  private int seen;

  /** Steps into the object. Members whose names are not {@code known} will be skipped. */
  public Fields(JsonScanner json, List<String> known) {
    this.json = json;
    this.known = known;
    json.enterObject();
  }

  /** The next known name, with the scanner at its value; null after the last. */
  public @Nullable String next() {
    while (json.hasMember()) {
      int index = json.nameAmong(known);
      if (index < 0) {
        json.skipValue(Limits.NESTING);
      } else if ((seen & (1 << index)) != 0) {
        throw twice(known.get(index));
      } else {
        seen |= 1 << index;
        return known.get(index);
      }
    }
    return null;
  }

  public static RollcallException twice(String name) {
    return ErrorCode.BAD_REQUEST.because("\"" + name + "\" is given twice.");
  }

  public static RollcallException missing(String name) {
    return ErrorCode.BAD_REQUEST.because("\"" + name + "\" is missing. Add it.");
  }
}
