package dev.rollcall.broker.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * Walks a JSON text, checking its grammar (RFC 8259) and its UTF-8 (RFC 3629).
 *
 * <p>Jackson is not used here for two reasons. It lets overlong and surrogate byte sequences pass,
 * and one such payload would spoil a whole reply for a strict reader. And nearly all the bytes that
 * the relay sees are strings to skip, which this does eight at a time.
 */
public final class JsonScanner {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;
  private static final int END = -1;

  private final byte[] json;
  private int position;
  private boolean justEntered;
  private boolean sawEscape;

  public JsonScanner(byte[] json) {
    this.json = json;
    boolean byteOrderMark = at(0) == 0xef && at(1) == 0xbb && at(2) == 0xbf;
    position = byteOrderMark ? 3 : 0;
  }

  /** Where the next token starts. */
  public int start() {
    peek();
    return position;
  }

  /** Where the last token ended. */
  public int end() {
    return position;
  }

  /** Steps into an array, if one comes next. */
  public boolean enterArray() {
    justEntered = take('[');
    return justEntered;
  }

  public void enterObject() {
    expect('{', "an object");
    justEntered = true;
  }

  /** Moves to the array's next element, or steps out of the array. */
  public boolean hasElement() {
    return hasMore(']');
  }

  /** Moves to the object's next member, or steps out of the object. */
  public boolean hasMember() {
    return hasMore('}');
  }

  /** Reads a member's name and colon. */
  public String name() {
    String name = decodeString();
    expect(':', "a colon");
    return name;
  }

  /** Reads a member's name and colon, and returns the name's index in {@code known}, or -1. */
  public int nameAmong(List<String> known) {
    int start = start();
    for (int i = 0; i < known.size(); i++) {
      if (isQuotedAt(start, known.get(i))) {
        position += known.get(i).length() + 2;
        expect(':', "a colon");
        return i;
      }
    }
    // It may still be one of them, spelled with escapes.
    return known.indexOf(name());
  }

  /** Takes a null, if one comes next. */
  public boolean takeNull() {
    return peek() == 'n' && skipWord("null");
  }

  /** Takes the next string, if it is spelled like an earlier one that stood in this range. */
  public boolean takeRepeatOf(int from, int to) {
    int end = start() + (to - from);
    boolean same = end <= json.length && Arrays.equals(json, position, end, json, from, to);
    position = same ? end : position;
    return same;
  }

  public String text(String field) {
    if (peek() != '"') {
      throw ErrorCode.BAD_REQUEST.because("\"" + field + "\" must be a string.");
    }
    return decodeString();
  }

  /** Reads a whole number that is not negative. */
  public long count(String field) {
    int start = start();
    long value = 0;
    for (; isDigit(at(position)) && value < 1L << 53; position++) {
      value = value * 10 + (json[position] - '0');
    }
    boolean leadingZero = at(start) == '0' && position > start + 1;
    boolean fraction = at(position) == '.' || (at(position) | 0x20) == 'e';
    if (position == start || leadingZero || fraction || value >= 1L << 53) {
      throw ErrorCode.BAD_REQUEST.because(
          "\"" + field + "\" must be a whole number, from 0 to below 2^53.");
    }
    return value;
  }

  /** Passes over any value, which may nest {@code depth} levels. */
  public void skipValue(int depth) {
    int first = peek();
    if ((first == '{' || first == '[') && depth == 0) {
      throw ErrorCode.TOO_DEEP.because("JSON may nest " + Limits.NESTING + " levels at most.");
    }
    switch (first) {
      case '"' -> skipString();
      case '{' -> {
        enterObject();
        while (hasMember()) {
          skipString();
          expect(':', "a colon");
          skipValue(depth - 1);
        }
      }
      case '[' -> {
        enterArray();
        while (hasElement()) {
          skipValue(depth - 1);
        }
      }
      case 't' -> skipWord("true");
      case 'f' -> skipWord("false");
      case 'n' -> skipWord("null");
      default -> skipNumber();
    }
  }

  public void requireEnd() {
    if (peek() != END) {
      throw expected("nothing more");
    }
  }

  private boolean isQuotedAt(int start, String name) {
    boolean same = at(start) == '"' && at(start + name.length() + 1) == '"';
    for (int i = 0; same && i < name.length(); i++) {
      same = json[start + 1 + i] == name.charAt(i);
    }
    return same;
  }

  private boolean hasMore(char closer) {
    boolean first = justEntered;
    justEntered = false;
    if (take(closer)) {
      return false;
    }
    if (!first && !take(',')) {
      throw expected("a comma or " + closer);
    }
    return true;
  }

  private String decodeString() {
    int start = start();
    sawEscape = false;
    skipString();
    return sawEscape
        ? Json.parse(Arrays.copyOfRange(json, start, position), String.class)
        : new String(json, start + 1, position - start - 2, UTF_8);
  }

  private void skipString() {
    expect('"', "a string");
    while (true) {
      position = endOfPlainText(position);
      int next = at(position);
      if (next == '"') {
        position++;
        return;
      } else if (next == '\\') {
        skipEscape();
      } else if (next >= 0x80) {
        skipMultibyte(next);
      } else if (next >= ' ') {
        position++;
      } else {
        throw expected("a closing quote, or an escape for a control character");
      }
    }
  }

  /** Stops at a quote, backslash, control or non-ASCII byte, or within the text's last word. */
  private int endOfPlainText(int from) {
    int index = from;
    for (int last = json.length - Long.BYTES; index <= last; index += Long.BYTES) {
      long word = (long) WORDS.get(json, index);
      // Subtracting sets the top bit of a byte that is below the amount, so of a zero for 1.
      long quotes = (word ^ (EACH_BYTE * '"')) - EACH_BYTE;
      long backslashes = (word ^ (EACH_BYTE * '\\')) - EACH_BYTE;
      long controls = word - EACH_BYTE * ' ';
      long special = (quotes | backslashes | controls | word) & (EACH_BYTE << 7);
      if (special != 0) {
        return index + Long.numberOfTrailingZeros(special) / Byte.SIZE;
      }
    }
    return index;
  }

  private void skipEscape() {
    sawEscape = true;
    int kind = at(++position);
    if ("\"\\/bfnrtu".indexOf(kind) < 0) {
      throw expected("a valid escape");
    }
    position++;
    for (int digits = kind == 'u' ? 4 : 0; digits > 0; digits--, position++) {
      if (!HexFormat.isHexDigit(at(position))) {
        throw expected("four hex digits");
      }
    }
  }

  private void skipMultibyte(int lead) {
    if (lead < 0xc2 || lead > 0xf4) {
      throw expected("UTF-8");
    }
    // The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF.
    int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    int end = position + (lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4);
    while (++position < end) {
      if (at(position) < low || at(position) > high) {
        throw expected("UTF-8");
      }
      low = 0x80;
      high = 0xbf;
    }
  }

  private void skipNumber() {
    skipIf('-');
    if (!skipIf('0')) {
      skipDigits("a value");
    }
    if (skipIf('.')) {
      skipDigits("a digit");
    }
    if (skipIf('e') || skipIf('E')) {
      if (!skipIf('+')) {
        skipIf('-');
      }
      skipDigits("a digit");
    }
  }

  private void skipDigits(String wanted) {
    if (!isDigit(at(position))) {
      throw expected(wanted);
    }
    while (isDigit(at(position))) {
      position++;
    }
  }

  private boolean skipWord(String word) {
    for (int i = 0; i < word.length(); i++) {
      if (!skipIf(word.charAt(i))) {
        throw expected(word);
      }
    }
    return true;
  }

  private void expect(char token, String wanted) {
    if (!take(token)) {
      throw expected(wanted);
    }
  }

  private boolean take(char token) {
    peek();
    return skipIf(token);
  }

  private boolean skipIf(char wanted) {
    boolean found = at(position) == wanted;
    if (found) {
      position++;
    }
    return found;
  }

  private int peek() {
    int next = at(position);
    while (next == ' ' || next == '\n' || next == '\r' || next == '\t') {
      next = at(++position);
    }
    return next;
  }

  private int at(int index) {
    return index < json.length ? json[index] & 0xff : END;
  }

  private static boolean isDigit(int character) {
    return character >= '0' && character <= '9';
  }

  private RollcallException expected(String wanted) {
    return ErrorCode.BAD_REQUEST.because(
        "Invalid JSON at byte " + position + ": expected " + wanted + ".");
  }
}
