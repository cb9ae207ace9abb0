package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.projects.ProjectLimits;

/**
 * Keeps a call's token in the home until its answer has come. So whoever repeats a call that was
 * cut short, from any process, sends the same token, and the broker does nothing twice.
 *
 * @param subject who asks for what
 */
public record UnansweredCalls(Store store, Self self, String subject) {
  /** The token of an earlier call that got no answer, or else this one. */
  public String begin(String fresh) {
    return store.commit(
        sql -> {
          sql.update("DELETE FROM unanswered WHERE ts < ?", self.now() - ProjectLimits.CLAIM_MS);
          String token =
              sql.text("SELECT token FROM unanswered WHERE subject = ? AND answer IS NULL", subject)
                  .orElse(fresh);
          sql.update(
              "REPLACE INTO unanswered (subject, token, ts) VALUES (?, ?, ?)",
              subject,
              token,
              self.now());
          return token;
        });
  }

  /** Returns false if a call that ran beside this one has already had this answer. */
  public boolean end(String token, String answer) {
    return store.commit(
            sql ->
                sql.update(
                    "UPDATE unanswered SET answer = ?3 WHERE subject = ?1 AND token = ?2 AND answer IS NOT ?3",
                    subject,
                    token,
                    answer))
        == 1;
  }
}
