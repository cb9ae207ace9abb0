package dev.rollcall.tools.dashboard;

import dev.rollcall.client.Home;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.tools.testing.User;
import java.util.List;

/** A running session that has asked its person something. */
record Asker(Rollcall session) implements AutoCloseable {
  static Asker of(User user, String question, String... options) {
    Rollcall session = Rollcall.builder().home(Home.from(user.env())).session("migrations").start();
    Person.of(session).ask(question, List.of(options));
    return new Asker(session);
  }

  List<String> answers() {
    return session.peek().stream().filter(Person::isAnswer).map(Message::text).toList();
  }

  @Override
  public void close() {
    session.close();
  }
}
