package dev.rollcall.client.projects;

import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Asker} asks. Start with {@link #of}.
 *
 * @param target a peer, {@code PEER#ID}, {@code PROJECT/AGENT}, {@code cap:NAME}, {@code @MEMBER}
 *     or {@code human}
 * @param project where a request is posted; null if the home has only one
 */
public record Question(
    String target,
    String text,
    Duration timeout,
    @Nullable String project,
    List<Path> files,
    List<String> options) {
  /** The target that means this identity's person, unless a peer has that name. */
  public static final String HUMAN = "human";

  public Question {
    files = Attachment.requireFew(files);
    options = List.copyOf(options);
    if (timeout.isNegative()
        || timeout.isZero()
        || timeout.compareTo(Duration.ofMillis(Limits.MAX_TTL_MS)) > 0) {
      throw ErrorCode.BAD_REQUEST.because("The timeout must be more than 0, and 7 days at most.");
    }
  }

  /** One that waits 10 minutes. */
  public static Question of(String target, String text) {
    return new Question(target, text, Duration.ofMinutes(10), null, List.of(), List.of());
  }

  public Question withTimeout(Duration timeout) {
    return new Question(target, text, timeout, project, files, options);
  }

  public Question inProject(@Nullable String project) {
    return new Question(target, text, timeout, project, files, options);
  }

  public Question attaching(List<Path> files) {
    return new Question(target, text, timeout, project, files, options);
  }

  /** Choices for the person, who may also answer otherwise. */
  public Question offering(List<String> options) {
    return new Question(target, text, timeout, project, files, options);
  }

  /** Whether it goes to a project's board, and not as mail. */
  public boolean isRequest() {
    return target.startsWith("@") || Naming.fold(target).startsWith("cap:");
  }

  /** It outlasts the wait by what clocks may differ, and then goes even if its asker was killed. */
  Duration ttl() {
    return Duration.ofMillis(
        Math.min(timeout.toMillis() + Limits.CLOCK_SKEW_MS, Limits.MAX_TTL_MS));
  }
}
