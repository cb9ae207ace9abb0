package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** A question on a project's board, whose result is the answer. */
final class AskedByRequest implements Asked {
  private final Board board;
  private final boolean sealed;
  private final Watch watch;
  private final AtomicBoolean changed = new AtomicBoolean();
  private WorkRequest request;

  AskedByRequest(Rollcall session, Question question, Runnable news) {
    board = Projects.of(session).board(question.project());
    request =
        board.post(
            NewRequest.of(question.target(), question.text())
                .withTtl(question.ttl())
                .attaching(question.files()));
    sealed = OpenSession.projectsOf(session).logs().sealedPin(board.project()).isPresent();
    String id = request.id();
    watch =
        board.watch(
            request.seq(),
            event -> {
              if (id.equals(event.request()) || event.type().equals(Event.GAP)) {
                changed.set(true);
                news.run();
              }
            });
  }

  @Override
  public String id() {
    return request.id();
  }

  @Override
  public Optional<Answer> look() {
    // A member may have only so many streams. An asker that got none reads at each look.
    if (changed.getAndSet(false) || watch.ended().isDone()) {
      try {
        request = board.request(id());
      } catch (RollcallException e) {
        changed.set(true);
        if (!e.mayPass() && e.code() != ErrorCode.RATE_LIMITED) {
          throw e;
        }
      }
    }
    return outcome();
  }

  @Override
  public Optional<Answer> withdraw() {
    try {
      board.cancel(id());
      return Optional.empty();
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.REQUEST_CLOSED) {
        throw e;
      }
      request = board.request(id());
      return outcome();
    }
  }

  @Override
  public String progress() {
    return request.holder() == null ? "No agent held it." : holder() + " held it.";
  }

  @Override
  public void close() {
    watch.close();
  }

  private Optional<Answer> outcome() {
    String result = Objects.requireNonNullElse(request.result(), "");
    return switch (request.state()) {
      case DONE -> {
        if (sealed && request.resultMember() == null) {
          throw ErrorCode.BAD_SIGNATURE.because(
              "The broker calls the request done, but no member signed a result.");
        }
        yield Optional.of(
            new Answer(id(), holder(), result, request.resultAttachments().files(), id()));
      }
      case FAILED ->
          throw ErrorCode.ASK_FAILED
              .because("The request failed" + (result.isEmpty() ? "." : ": " + Json.string(result)))
              .with("text", result);
      case CANCELLED -> throw ErrorCode.ASK_FAILED.because("The request was cancelled.");
      default -> Optional.empty();
    };
  }

  private String holder() {
    return board.project() + "/" + ProjectNames.agent(Objects.toString(request.holder(), ""));
  }
}
