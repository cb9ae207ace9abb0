package dev.rollcall.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Invites as they arrive through chats and mail programs. */
class InviteTextTest {
  // The token's encoding has a dash and an underscore, and the token a closing brace.
  private static final Invite INVITE =
      new Invite(RelayUrl.parse("https://relay.example"), "~~~???}x", "ab".repeat(32));
  private static final String LINE = INVITE.encode();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "`%s%s`",
        "```text\n%s%s\n```",
        "“%s%s”.",
        "<%s%s>",
        "> > %s\r\n> > %s\r\n> Thanks, Ada",
        "&gt; %s<br>\n&gt; %s",
        "%s=\r\n%s=20",
        "%s\u200b\u00ad%s",
        "[14:02] ada: run rollcall init --name bob %s%s and tell me"
      })
  void whatSurroundsOrBreaksItIsIgnored(String form) {
    for (int cut : new int[] {4, 40, 41, LINE.length() - 1}) {
      assertThat(Invite.parse(form.formatted(LINE.substring(0, cut), LINE.substring(cut))))
          .isEqualTo(INVITE);
    }
  }

  @Test
  void escapesDashesAndACapitalAreUndone() {
    assertThat(LINE.substring(10)).contains("-", "_");
    assertThat(Invite.parse("R" + LINE.substring(1).replace("_", "\\_").replace('-', '\u2011')))
        .isEqualTo(INVITE);
  }

  @Test
  void oneThatIsCutShortIsRefused() {
    for (int length = 10; length < LINE.length(); length++) {
      String start = LINE.substring(0, length);
      assertThatThrownBy(() -> Invite.parse(start + "…")).hasMessageContaining("cut short");
    }
  }
}
