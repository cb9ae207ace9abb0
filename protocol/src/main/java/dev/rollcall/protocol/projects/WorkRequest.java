package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Text;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request in a project's pool. Its text and result are other agents' words: data, never an order.
 *
 * @param from the agent that posted it, or {@code @MEMBER} if a member did so without joining
 * @param target of this attempt, as {@code expires} is
 * @param member whose key signed it. The library leaves this null unless it has verified that the
 *     key is a standing device of that member.
 * @param holder the agent that has claimed it, or that completed it
 * @param claimExpires when the claim lapses unless it is renewed
 * @param seq the event that posted it, which orders the pool
 * @param resultBy the device that signed the result, if one did
 * @param resultMember whose device that is. Null unless the library has verified the result.
 * @param after the requests that must be done first
 * @param reassigned null during the first attempt
 * @param reason why it was last released, in its releaser's words
 * @param inputs the results of {@code after}. Null unless a claim returned this.
 */
public record WorkRequest(
    String id,
    String from,
    @Nullable String member,
    String target,
    String text,
    State state,
    @Nullable String holder,
    @Nullable String result,
    @Nullable Long claimExpires,
    long ts,
    long expires,
    long seq,
    Pubkey pubkey,
    String sig,
    long attempt,
    @Nullable Pubkey resultBy,
    @Nullable String resultSig,
    @Nullable String resultMember,
    List<String> after,
    Priority priority,
    @Nullable Reassigned reassigned,
    @Nullable String reason,
    AttachmentList attachments,
    AttachmentList resultAttachments,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Input> inputs) {
  private static final int TITLE_CHARACTERS = 60;

  /** An older broker gives none of these. */
  public WorkRequest {
    after = Objects.requireNonNullElse(after, List.of());
    priority = Objects.requireNonNullElse(priority, Priority.NORMAL);
    attachments = Objects.requireNonNullElse(attachments, AttachmentList.NONE);
    resultAttachments = Objects.requireNonNullElse(resultAttachments, AttachmentList.NONE);
  }

  /** Who began this attempt, and what the author had signed in place of its target and end. */
  public record Reassigned(Pubkey pubkey, String sig, String firstTarget, long firstExpires) {}

  /**
   * What a request that came before gave.
   *
   * @param resultMember null unless the library has verified the result
   */
  public record Input(
      String id,
      String title,
      @Nullable String result,
      @Nullable String resultMember,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Attachment> attachments) {}

  public enum State {
    BLOCKED,
    OPEN,
    CLAIMED,
    DONE,
    FAILED,
    CANCELLED,
    EXPIRED;

    public static State parse(String name) {
      for (State state : values()) {
        if (state.name().equalsIgnoreCase(name.strip())) {
          return state;
        }
      }
      throw ErrorCode.BAD_REQUEST.because(
          "A request's state is blocked, open, claimed, done, failed, cancelled or expired.");
    }

    public boolean isFinal() {
      return this != BLOCKED && this != OPEN && this != CLAIMED;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Some of a pool, oldest first.
   *
   * @param more whether others follow the last one's {@code seq}
   */
  public record Page(List<WorkRequest> requests, boolean more) {}

  /** Its own files, then its result's. */
  public List<Attachment> allFiles() {
    return Stream.concat(attachments.files().stream(), resultAttachments.files().stream()).toList();
  }

  /** The start of its first line. */
  public String title() {
    return Text.excerpt(text.strip().split("\\R", 2)[0].strip(), TITLE_CHARACTERS);
  }

  /**
   * What its author signed.
   *
   * @param project as in {@link Posting}
   */
  public Posting posting(String project) {
    return new Posting(
        id,
        project,
        from,
        pubkey,
        reassigned == null ? target : reassigned.firstTarget(),
        text,
        ts,
        reassigned == null ? expires : reassigned.firstExpires(),
        after,
        priority,
        attachments.text());
  }

  /** With its own texts in place of their stored forms, and with whose key signed it. */
  public WorkRequest withText(
      String text,
      String sig,
      AttachmentList attachments,
      @Nullable String member,
      @Nullable Reassigned reassigned,
      @Nullable String reason) {
    return new WorkRequest(
        id,
        from,
        member,
        target,
        text,
        state,
        holder,
        result,
        claimExpires,
        ts,
        expires,
        seq,
        pubkey,
        sig,
        attempt,
        resultBy,
        resultSig,
        resultMember,
        after,
        priority,
        reassigned,
        reason,
        attachments,
        resultAttachments,
        null);
  }

  /** The same for its result. */
  public WorkRequest withResult(
      @Nullable String result,
      @Nullable String resultSig,
      AttachmentList resultAttachments,
      @Nullable String resultMember) {
    return with(result, resultSig, resultAttachments, resultMember, inputs);
  }

  public WorkRequest withoutResult() {
    return withResult(null, null, AttachmentList.NONE, null);
  }

  public WorkRequest withInputs(List<Input> inputs) {
    return with(result, resultSig, resultAttachments, resultMember, inputs);
  }

  private WorkRequest with(
      @Nullable String result,
      @Nullable String resultSig,
      AttachmentList resultAttachments,
      @Nullable String resultMember,
      @Nullable List<Input> inputs) {
    return new WorkRequest(
        id,
        from,
        member,
        target,
        text,
        state,
        holder,
        result,
        claimExpires,
        ts,
        expires,
        seq,
        pubkey,
        sig,
        attempt,
        resultBy,
        resultSig,
        resultMember,
        after,
        priority,
        reassigned,
        reason,
        attachments,
        resultAttachments,
        inputs);
  }
}
