package dev.rollcall.tools.cli;

import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.concurrent.CompletionException;

/** Tells of a failure with its next step, or as a problem document under {@code --json}. */
public final class Failures {
  private Failures() {}

  /** Reports the failure, and returns the exit status for it. */
  public static int report(Throwable failure, Context context) {
    if (context.variable("ROLLCALL_DEBUG") != null) {
      failure.printStackTrace(context.err());
    }
    if (failure instanceof OutputException output) {
      if (!output.isClosedPipe()) {
        context.note("rollcall: " + output.getMessage());
      }
      return Exit.FAILURE;
    }
    RollcallException problem = asProblem(failure);
    context.note("rollcall: " + Audience.PERSON.explain(problem));
    try {
      context.print(problem.problem(), "");
    } catch (OutputException alsoLost) {
      return report(alsoLost, context);
    }
    return Exit.FAILURE;
  }

  /** Any failure as one with a code and words for people. */
  public static RollcallException asProblem(Throwable failure) {
    if (failure instanceof RollcallException known) {
      return known;
    }
    boolean wrapper =
        failure instanceof UncheckedIOException || failure instanceof CompletionException;
    if (wrapper && failure.getCause() != null) {
      return asProblem(failure.getCause());
    }
    if (failure instanceof FileSystemException file) {
      return ErrorCode.BAD_FILE.because(
          "Cannot use "
              + file.getFile()
              + ": "
              + reason(file)
              + ". Check the path and its permissions.");
    }
    if (failure instanceof IOException || failure instanceof InvalidPathException) {
      return ErrorCode.BAD_FILE.because(
          String.valueOf(failure.getMessage()).replaceFirst("\\.?\\z", "")
              + ". Mend that, and try again.");
    }
    if (failure instanceof InterruptedException) {
      return ErrorCode.CLOSED.because("Interrupted.");
    }
    return ErrorCode.INTERNAL.because(
        "This is a fault in Rollcall: " + failure + ". ROLLCALL_DEBUG=1 shows where.");
  }

  private static String reason(FileSystemException e) {
    if (e instanceof NoSuchFileException) {
      return "it does not exist";
    }
    if (e instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (e instanceof FileAlreadyExistsException) {
      return "it exists already";
    }
    return Objects.requireNonNullElse(e.getReason(), e.getClass().getSimpleName());
  }
}
