package dev.rollcall.tools.mcp;

import dev.rollcall.client.Message;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.conversation.Conversation;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** An agent can ask its person. No tool answers. */
final class PersonTools {
  private PersonTools() {}

  static Tool askHuman() {
    return new Tool(
        "ask_human",
        "Ask your user, who may be away, when only they can decide. The answer comes as a message.",
        List.of(
            Tool.Parameter.required("text", ""),
            Tool.Parameter.optional("options", "").ofType("array")),
        PersonTools::ask);
  }

  /** The label stands at the start of a line, where no peer's words can. */
  static List<String> shown(Message answer) {
    String[] labelAndText = answer.text().split("\n", 2);
    String text = labelAndText[1];
    List<String> lines = new ArrayList<>(List.of(labelAndText[0]));
    List<String> quoted =
        AttachmentTools.isLong(text) ? AttachmentTools.start(answer.id(), text) : Quote.block(text);
    quoted.forEach(line -> lines.add(line.replaceFirst("^\\|", ">")));
    return lines;
  }

  private static String ask(Conversation conversation, Call call) {
    String id =
        Person.of(conversation.client())
            .ask(
                call.text("text"),
                Objects.requireNonNullElse(call.optionalTexts("options"), List.of()));
    return "Asked as question %s. Do other work, or end your turn: the answer comes through receive_messages."
        .formatted(Text.shortId(id));
  }
}
