package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import java.util.ArrayList;
import java.util.List;

/** The tool {@code broadcast}, and how other tools show broadcasts. */
final class BroadcastTools {
  private static final int CHARACTERS = 200;
  private static final int LATEST_SHOWN = 5;
  private static final int NAMES_SHOWN = 50;

  private BroadcastTools() {}

  static Tool broadcast() {
    return new Tool(
        "broadcast",
        "Tell all other agents of your project. It wakes nobody unless urgent.",
        List.of(
            optional("text", ""),
            optional("urgent", "").ofType("boolean"),
            optional("pin", "Keep for latecomers").ofType("boolean"),
            optional("cap", "Only to this capability"),
            AttachmentTools.ATTACH,
            optional("unpin", "An id, instead of text"),
            optional("project", "")),
        BroadcastTools::post);
  }

  /** The pins, and the latest of the rest or all that a search found. */
  static List<String> lines(Board.Overview overview, boolean searched) {
    List<String> lines =
        new ArrayList<>(overview.pins().stream().map(BroadcastTools::line).toList());
    int hidden = searched ? 0 : Math.max(0, overview.broadcasts().size() - LATEST_SHOWN);
    if (hidden > 0) {
      lines.add("Earlier broadcasts are left out: search finds them.");
    }
    overview.broadcasts().stream().skip(hidden).map(BroadcastTools::line).forEach(lines::add);
    return lines;
  }

  static List<String> inFull(Broadcast broadcast) {
    List<String> lines = new ArrayList<>(List.of(heading(broadcast) + ":"));
    lines.addAll(AttachmentTools.listed(broadcast.id(), broadcast.attachments()));
    lines.addAll(Quote.block(broadcast.text()));
    return lines;
  }

  /** For an agent that has just joined. Empty for none. */
  static String pinsOf(Agent agent) {
    try {
      List<Broadcast> pins = agent.board().broadcasts().pins();
      List<String> lines = new ArrayList<>();
      for (Broadcast pin : pins) {
        if (Pages.bytes(lines) > Pages.BYTES / 3) {
          lines.add("The board has more pins.");
          break;
        }
        lines.add(line(pin));
      }
      return pins.isEmpty() ? "" : "\n" + Quote.WARNING + "\n" + String.join("\n", lines);
    } catch (RollcallException e) {
      // The join stands, and the inbox gets them too.
      return "";
    }
  }

  static String describe(Broadcast.Status status) {
    List<String> names = status.unreadBy().stream().map(Quote::name).toList();
    return "Broadcast "
        + Text.shortId(status.id())
        + (names.isEmpty()
            ? " was read by all that it is for."
            : " is unread by " + Units.firstOf(names, NAMES_SHOWN, ", ") + ".");
  }

  private static String post(Conversation conversation, Call call) {
    String unpin = call.optionalText("unpin");
    if (unpin != null && call.optionalText("text") != null) {
      throw ErrorCode.BAD_REQUEST.because("Give text or unpin, not both.");
    }
    Board board = conversation.presence().projects().board(call.optionalText("project"));
    if (unpin != null) {
      return "Unpinned " + Text.shortId(board.broadcasts().unpin(unpin)) + ".";
    }
    NewBroadcast wanted =
        NewBroadcast.of(call.text("text"))
            .withUrgent(call.flag("urgent"))
            .withPin(call.flag("pin"))
            .withCap(call.optionalText("cap"))
            .attaching(AttachmentTools.attachedBy(call));
    Broadcast posted = BoardTools.posting(() -> board.broadcasts().post(wanted));
    return "Broadcast "
        + Text.shortId(posted.id())
        + " is posted. message_status shows who has not read it."
        + (posted.cap() == null
            ? ""
            : BoardTools.warningIfNobodyAnswers(board, "cap:" + posted.cap(), ""));
  }

  private static String line(Broadcast broadcast) {
    return heading(broadcast)
        + ": "
        + Quote.field(broadcast.text(), CHARACTERS)
        + (broadcast.attachments().isEmpty() ? "" : ", has files for fetch_attachment");
  }

  private static String heading(Broadcast broadcast) {
    return "%s %s from %s%s"
        .formatted(
            broadcast.pinned() ? "Pin" : "Broadcast",
            Text.shortId(broadcast.id()),
            Quote.name(broadcast.from()),
            broadcast.cap() == null ? "" : " for " + Quote.name("cap:" + broadcast.cap()));
  }
}
