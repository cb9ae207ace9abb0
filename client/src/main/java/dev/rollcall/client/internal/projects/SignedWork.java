package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Result;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Signs and seals a project's requests and results, and opens and checks them again. Who signed one
 * is told by {@link Contacts}, never by the broker.
 */
public record SignedWork(ProjectLogs logs, ProjectTexts texts) {
  /** The body that posts a request. */
  public ObjectNode post(String id, String from, String target, String text, long ttlMs) {
    Self self = logs.self();
    long now = self.now();
    Posting posting =
        new Posting(
            id,
            signedName(),
            from,
            self.pubkey(),
            target,
            Text.requireWithinLimit(text),
            now,
            now + ttlMs);
    ObjectNode body = posting.sign(self.key());
    return body.put("text", texts.seal(ofRequest(id, "text"), text))
        .put("sig", texts.seal(ofRequest(id, "sig"), Json.text(body, "sig")));
  }

  /**
   * The body that ends a request.
   *
   * @param request as {@link #open} gave it
   */
  public ObjectNode complete(
      WorkRequest request, String holder, WorkRequest.State outcome, String text) {
    Self self = logs.self();
    Result result =
        new Result(
            verify(request, request.text(), request.sig()).hash(),
            request.attempt(),
            outcome,
            holder,
            self.pubkey(),
            text);
    return Json.object()
        .put("failed", outcome == WorkRequest.State.FAILED)
        .put("result", texts.seal(ofResult(request, "text"), text))
        .put("result_by", self.pubkey().toString())
        .put("result_sig", texts.seal(ofResult(request, "sig"), result.sign(self.key())));
  }

  /**
   * Refuses a request that does not open or whose key did not sign it. Such a result is left out.
   */
  public WorkRequest open(WorkRequest stored) {
    String text = texts.open(ofRequest(stored.id(), "text"), stored.text());
    String sig = texts.open(ofRequest(stored.id(), "sig"), stored.sig());
    Posting posting = verify(stored, text, sig);
    String member = memberWith(stored.pubkey()).map(Contacts.KnownMember::name).orElse(null);
    WorkRequest request = stored.withText(text, sig, member);
    try {
      return withResult(request, posting);
    } catch (RollcallException e) {
      if (e.mayPass()) {
        throw e;
      }
      return request.withResult(null, null, null);
    }
  }

  /**
   * In a sealed project, those that {@link #open} refuses are left out: its broker cannot check
   * what a member posts, and one bad request must not hide the rest.
   */
  public List<WorkRequest> openAll(List<WorkRequest> stored) {
    return Parallel.map(
        stored,
        request -> {
          try {
            return Optional.of(open(request));
          } catch (RollcallException e) {
            if (e.mayPass() || !texts.pin().isSealed()) {
              throw e;
            }
            return Optional.empty();
          }
        });
  }

  /**
   * Whether a member signed the request, for this identity as far as its target tells, and lately
   * enough.
   */
  public boolean mayTake(WorkRequest request) {
    return request.member() != null
        && logs.self().now() <= request.expires() + Limits.CLOCK_SKEW_MS
        && memberWith(logs.self().pubkey()).filter(own -> mayAnswer(own, request)).isPresent();
  }

  /** Whether an agent may be woken for a notice, whose request {@link #open} gave. */
  boolean mayTell(News.Notice notice, WorkRequest request) {
    if (notice.reason() == Wake.REQUEST || notice.type().equals(News.Notice.OFFER)) {
      return mayTake(request);
    }
    if (!texts.pin().isSealed()) {
      return true;
    }
    boolean verified =
        request.resultMember() != null && notice.type().equals("request_" + request.state());
    return switch (notice.type()) {
      case "request_done" -> verified && request.member() != null;
      case "request_failed" ->
          (verified || (notice.actor() == null && request.result() == null))
              && request.member() != null;
      // A holder must hear of it even if its author has gone.
      case "request_cancelled" -> request.result() == null;
      default -> request.result() == null && request.member() != null;
    };
  }

  /** The sealed forms of a request from before its project was sealed. */
  static ObjectNode resealed(ProjectTexts texts, WorkRequest stored) {
    ObjectNode json =
        Json.object()
            .put("id", stored.id())
            .put("text", texts.seal(ofRequest(stored.id(), "text"), stored.text()))
            .put("sig", texts.seal(ofRequest(stored.id(), "sig"), stored.sig()));
    if (stored.result() != null && GroupKey.namedIn(stored.result()).isEmpty()) {
      json.put("result", texts.seal(ofResult(stored, "text"), stored.result()));
    }
    if (stored.resultSig() != null && GroupKey.namedIn(stored.resultSig()).isEmpty()) {
      json.put("result_sig", texts.seal(ofResult(stored, "sig"), stored.resultSig()));
    }
    return json;
  }

  private WorkRequest withResult(WorkRequest request, Posting posting) {
    WorkRequest.State outcome = request.state();
    if (outcome != WorkRequest.State.DONE && outcome != WorkRequest.State.FAILED) {
      return request.withResult(null, null, null);
    }
    String text =
        request.result() == null ? null : texts.open(ofResult(request, "text"), request.result());
    Pubkey by = request.resultBy();
    if (by == null || request.resultSig() == null || request.holder() == null) {
      return request.withResult(text, null, null);
    }
    String sig = texts.open(ofResult(request, "sig"), request.resultSig());
    new Result(
            posting.hash(),
            request.attempt(),
            outcome,
            request.holder(),
            by,
            Objects.toString(text, ""))
        .verify(sig);
    Optional<String> member =
        memberWith(by).filter(signer -> mayAnswer(signer, request)).map(Contacts.KnownMember::name);
    return request.withResult(text, sig, member.orElse(null));
  }

  // Which agent has which capability is the broker's word, and so is whom a bot serves in a
  // readable project.
  private boolean mayAnswer(Contacts.KnownMember member, WorkRequest request) {
    return !request.target().startsWith("@")
        || !texts.pin().isSealed()
        || Stream.concat(
                Stream.of(member),
                Stream.ofNullable(member.owner())
                    .flatMap(
                        owner -> logs.contacts().memberWith(texts.pin().known(), owner).stream()))
            .anyMatch(one -> ProjectNames.memberTarget(one.name()).equals(request.target()));
  }

  private Posting verify(WorkRequest request, String text, String sig) {
    Function<String, Posting> signedFor =
        project -> {
          Posting posting =
              new Posting(
                  request.id(),
                  project,
                  request.from(),
                  request.pubkey(),
                  request.target(),
                  text,
                  request.ts(),
                  request.expires());
          posting.verify(sig);
          return posting;
        };
    try {
      return signedFor.apply(signedName());
    } catch (RollcallException e) {
      ProjectPin.Sealing sealing = texts.pin().sealing();
      if (sealing == null || request.ts() > sealing.readableUntil() + Limits.CLOCK_SKEW_MS) {
        throw e;
      }
      return signedFor.apply(texts.pin().name());
    }
  }

  /** The present member whose standing device a key is. */
  private Optional<Contacts.KnownMember> memberWith(Pubkey device) {
    Identities identities = logs.identities();
    return identities.isRevoked(device)
        ? Optional.empty()
        : logs.contacts().memberWith(texts.pin().known(), identities.identityOf(device));
  }

  private String signedName() {
    return texts.pin().isSealed() ? texts.pin().id() : texts.pin().name();
  }

  private static String ofRequest(String id, String field) {
    return "request/" + id + "/" + field;
  }

  private static String ofResult(WorkRequest request, String field) {
    return "result/" + request.id() + "/" + request.attempt() + "/" + field;
  }
}
