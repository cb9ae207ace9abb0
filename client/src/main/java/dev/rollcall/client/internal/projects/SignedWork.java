package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AttachmentList;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reassignment;
import dev.rollcall.protocol.projects.Result;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Signs and seals a project's requests and results, and opens and checks them again. Who signed one
 * is told by {@link Contacts}, never by the broker.
 */
public record SignedWork(ProjectLogs logs, ProjectTexts texts) {
  /** As {@link ProjectLogs#opening}. */
  static SignedWork opening(ProjectLogs logs, Relay relay, String project) {
    return new SignedWork(logs, logs.opening(relay, project));
  }

  /** The body that posts a request. */
  public ObjectNode post(Posting posting) {
    ObjectNode body =
        attach(
            posting.sign(logs.self().key()),
            ofRequest(posting.id(), "attachments"),
            posting.attachments());
    return body.put("text", texts.seal(ofRequest(posting.id(), "text"), posting.text()))
        .put("sig", texts.seal(ofRequest(posting.id(), "sig"), Json.text(body, "sig")));
  }

  /**
   * The body that begins an attempt.
   *
   * @param request as {@link #open} gave it
   */
  public ObjectNode reassign(WorkRequest request, long attempt, String target) {
    Self self = logs.self();
    ObjectNode body =
        new Reassignment(
                verify(request).hash(),
                attempt,
                self.pubkey(),
                target,
                self.now() + ProjectLimits.DEFAULT_TTL_MS)
            .sign(self.key());
    return body.put(
        "sig", texts.seal(ofReassignment(request.id(), attempt), Json.text(body, "sig")));
  }

  /** The body that gives a claim back. */
  public ObjectNode release(String id, String reason) {
    return Json.object().put("reason", texts.seal(ofReason(id), reason));
  }

  /** What a posting names as its project. */
  public String signedName() {
    return texts.pin().signedName();
  }

  /** What a posting names as its author, if no agent posts it. */
  public String ownMember() {
    return memberWith(logs.self().pubkey())
        .map(own -> ProjectNames.memberTarget(own.name()))
        .orElseThrow(
            () ->
                ErrorCode.ACCESS_REVOKED.because(
                    "This identity is not among the members of " + texts.pin().name() + "."));
  }

  /**
   * The body that ends a request.
   *
   * @param request as {@link #open} gave it
   */
  public ObjectNode complete(
      WorkRequest request,
      String holder,
      WorkRequest.State outcome,
      String text,
      List<Attachment> files) {
    Self self = logs.self();
    Result result =
        new Result(
            verify(request).hash(),
            request.attempt(),
            outcome,
            holder,
            self.pubkey(),
            text,
            Attachment.toText(files));
    return attach(Json.object(), ofResult(request, "attachments"), result.attachments())
        .put("failed", outcome == WorkRequest.State.FAILED)
        .put("result", texts.seal(ofResult(request, "text"), text))
        .put("result_by", self.pubkey().toString())
        .put("result_sig", texts.seal(ofResult(request, "sig"), result.sign(self.key())));
  }

  /**
   * Refuses a request that does not open or whose key did not sign it. Such a result is left out.
   */
  public WorkRequest open(WorkRequest stored) {
    String id = stored.id();
    AttachmentList files =
        AttachmentList.opened(
            texts.open(ofRequest(id, "attachments"), stored.attachments().text()));
    String text = texts.open(ofRequest(id, "text"), stored.text());
    String sig = texts.open(ofRequest(id, "sig"), stored.sig());
    Posting posting = verify(stored.withText(text, sig, files, null, stored.reassigned(), null));
    WorkRequest.Reassigned reassigned = openReassignment(stored, posting);
    String member =
        memberWith(stored.pubkey())
            .filter(
                author ->
                    !stored.from().startsWith("@")
                        || stored.from().equals(ProjectNames.memberTarget(author.name())))
            .filter(author -> reassigned == null || mayReassign(reassigned.pubkey(), author))
            .map(Contacts.KnownMember::name)
            .orElse(null);
    String reason =
        stored.reason() == null ? null : texts.tryOpen(ofReason(id), stored.reason()).orElse(null);
    WorkRequest request = stored.withText(text, sig, files, member, reassigned, reason);
    return Lenient.orEmpty(() -> withResult(request, posting)).orElseGet(request::withoutResult);
  }

  /**
   * In a sealed project, those that {@link #open} refuses are left out: its broker cannot check
   * what a member posts, and one bad request must not hide the rest.
   */
  public List<WorkRequest> openAll(List<WorkRequest> stored) {
    return Parallel.map(
        stored,
        request ->
            texts.pin().isSealed()
                ? Lenient.orEmpty(() -> open(request))
                : Optional.of(open(request)));
  }

  /** A stored request's text, result and reason, as far as they open. Nothing is verified. */
  public String unverifiedWords(WorkRequest stored) {
    return String.join(
        "\n",
        wordsIn(ofRequest(stored.id(), "text"), stored.text()),
        wordsIn(ofResult(stored, "text"), stored.result()),
        wordsIn(ofReason(stored.id()), stored.reason()));
  }

  /**
   * Whether a member signed the request, for this identity as far as its target tells, and lately
   * enough.
   */
  public boolean mayTake(WorkRequest request) {
    long blockedMs = request.after().isEmpty() ? 0 : ProjectLimits.BLOCKED_MS;
    return request.member() != null
        && logs.self().now() <= request.expires() + blockedMs + Limits.CLOCK_SKEW_MS
        && memberWith(logs.self().pubkey()).filter(own -> mayAnswer(own, request)).isPresent();
  }

  /**
   * Whether a request that {@link #open} gave is done, by more than a sealed project's broker says.
   */
  public boolean isDone(WorkRequest request) {
    ProjectPin.Sealing sealing = texts.pin().sealing();
    return request.state() == WorkRequest.State.DONE
        && (sealing == null
            || request.resultSig() != null
            || request.ts() <= sealing.readableUntil());
  }

  private String wordsIn(String context, @Nullable String stored) {
    return stored == null ? "" : texts.tryOpen(context, stored).orElse("");
  }

  private ObjectNode attach(ObjectNode body, String context, String list) {
    return list.isEmpty()
        ? body
        : Attachment.putIds(
            body.put("attachments", texts.seal(context, list)), Attachment.listIn(list));
  }

  private WorkRequest withResult(WorkRequest request, Posting posting) {
    WorkRequest.State outcome = request.state();
    if (outcome != WorkRequest.State.DONE && outcome != WorkRequest.State.FAILED) {
      return request.withoutResult();
    }
    String text =
        request.result() == null ? null : texts.open(ofResult(request, "text"), request.result());
    Pubkey by = request.resultBy();
    if (by == null || request.resultSig() == null || request.holder() == null) {
      return request.withResult(text, null, AttachmentList.NONE, null);
    }
    String sig = texts.open(ofResult(request, "sig"), request.resultSig());
    AttachmentList files =
        AttachmentList.opened(
            texts.open(ofResult(request, "attachments"), request.resultAttachments().text()));
    new Result(
            posting.hash(),
            request.attempt(),
            outcome,
            request.holder(),
            by,
            Objects.toString(text, ""),
            files.text())
        .verify(sig);
    boolean byItsTarget =
        ProjectNames.agentIn(request.target()).map(request.holder()::equals).orElse(true);
    Optional<String> member =
        memberWith(by)
            .filter(signer -> byItsTarget && mayAnswer(signer, request))
            .map(Contacts.KnownMember::name);
    return request.withResult(text, sig, files, member.orElse(null));
  }

  // Which agent has which name or capability is the broker's word, and so is whom a bot serves in a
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

  private WorkRequest.@Nullable Reassigned openReassignment(WorkRequest stored, Posting posting) {
    WorkRequest.Reassigned sealed = stored.reassigned();
    if (sealed == null) {
      return null;
    }
    String sig = texts.open(ofReassignment(stored.id(), stored.attempt()), sealed.sig());
    new Reassignment(
            posting.hash(), stored.attempt(), sealed.pubkey(), stored.target(), stored.expires())
        .verify(sig);
    return new WorkRequest.Reassigned(
        sealed.pubkey(), sig, sealed.firstTarget(), sealed.firstExpires());
  }

  /** In a readable project, who is an admin is the broker's word. */
  private boolean mayReassign(Pubkey device, Contacts.KnownMember author) {
    return memberWith(device)
        .filter(
            signer ->
                signer.equals(author) || !texts.pin().isSealed() || isAdmin(signer.identity()))
        .isPresent();
  }

  private boolean isAdmin(Pubkey identity) {
    return storedLog()
        .member(identity)
        .filter(listed -> listed.member().role() == Member.Role.ADMIN)
        .isPresent();
  }

  MemberLog storedLog() {
    return logs.store().read(sql -> new StoredLogs(sql).load(new MemberLog(texts.pin().id())));
  }

  /** Takes a request whose text and signature are open. */
  private Posting verify(WorkRequest request) {
    RollcallException refusal = null;
    for (String project : texts.pin().signedNames(request.ts())) {
      try {
        Posting posting = request.posting(project);
        posting.verify(request.sig());
        return posting;
      } catch (RollcallException e) {
        refusal = e;
      }
    }
    throw Objects.requireNonNull(refusal);
  }

  /** The present member whose standing device a key is. */
  Optional<Contacts.KnownMember> memberWith(Pubkey device) {
    Identities identities = logs.identities();
    return identities.isRevoked(device)
        ? Optional.empty()
        : logs.contacts().memberWith(texts.pin().known(), identities.identityOf(device));
  }

  static String ofReassignment(String id, long attempt) {
    return "reassignment/" + id + "/" + attempt + "/sig";
  }

  static String ofReason(String id) {
    return "reason/" + id;
  }

  static String ofRequest(String id, String field) {
    return "request/" + id + "/" + field;
  }

  static String ofResult(WorkRequest request, String field) {
    return "result/" + request.id() + "/" + request.attempt() + "/" + field;
  }
}
