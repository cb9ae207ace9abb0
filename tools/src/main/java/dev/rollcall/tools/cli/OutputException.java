package dev.rollcall.tools.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;

/** Stdout took no more, so what was being printed has not been seen. */
public final class OutputException extends UncheckedIOException {
  private static final long serialVersionUID = 1;

  OutputException(IOException cause) {
    super("Cannot write the output: " + cause.getMessage(), cause);
  }

  /** Whether the reader simply left, as {@code head} does, which needs no comment. */
  boolean isClosedPipe() {
    return String.valueOf(getMessage()).toLowerCase(Locale.ROOT).contains("pipe");
  }
}
