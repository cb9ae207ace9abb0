package dev.rollcall.tools.doctor;

import dev.rollcall.tools.cli.Failures;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * One thing that was looked at.
 *
 * @param subject the relay or host that it concerns
 * @param detail what was found and, unless all is well, how to mend it
 */
record Check(String check, @Nullable String subject, Verdict status, String detail) {
  enum Verdict {
    OK,
    /** It works, but deserves a look. */
    WARN,
    FAIL
  }

  static Check ok(String check, String detail) {
    return new Check(check, null, Verdict.OK, detail);
  }

  static Check warn(String check, String detail) {
    return new Check(check, null, Verdict.WARN, detail);
  }

  static Check fail(String check, String detail) {
    return new Check(check, null, Verdict.FAIL, detail);
  }

  /** Whatever goes wrong in the probe is the finding. */
  static Check attempt(String check, Callable<Check> probe) {
    try {
      return probe.call();
    } catch (Exception e) {
      return fail(check, Failures.asProblem(e).getMessage());
    }
  }

  Check about(Object what) {
    return new Check(check, what.toString(), status, detail);
  }

  boolean failed() {
    return status == Verdict.FAIL;
  }
}
