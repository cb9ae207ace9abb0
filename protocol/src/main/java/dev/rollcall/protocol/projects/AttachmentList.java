package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.rollcall.protocol.Attachment;
import java.util.List;

/**
 * The files beside a project's text. A broker stores and gives their list as one more text, which
 * may be sealed. Once the library has opened it, its JSON is an array of names and sizes.
 *
 * @param text empty for none
 */
public record AttachmentList(String text, boolean opened) {
  public static final AttachmentList NONE = new AttachmentList("", true);

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static AttachmentList stored(String text) {
    return new AttachmentList(text, false);
  }

  /** Refuses a text that is no list of files. */
  public static AttachmentList opened(String text) {
    Attachment.listIn(text);
    return new AttachmentList(text, true);
  }

  public List<Attachment> files() {
    return Attachment.listIn(text);
  }

  @JsonValue
  Object json() {
    return opened ? files() : text;
  }

  @Override
  public String toString() {
    return opened ? files().toString() : "(stored)";
  }
}
