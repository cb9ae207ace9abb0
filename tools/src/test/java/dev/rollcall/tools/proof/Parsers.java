package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.RecvRequest;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.mailbox.SendRequest;
import dev.rollcall.broker.internal.roster.Listing;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.BotToken;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.InviteProof;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.identity.Profile;
import dev.rollcall.protocol.identity.Wrap;
import dev.rollcall.protocol.projects.AttachmentList;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.PathPattern;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.Signers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The fuzz target: every parser that we wrote either refuses its input in our words, or is right
 * about it.
 */
public final class Parsers {
  private static final SigningKey KEY = SigningKey.fromSeed(new byte[32]);
  private static final Address ADDRESS = new Address(KEY.pubkey(), "api");
  private static final long NOW = 1_800_000_000_000L;
  private static final String ANNOUNCEMENT =
      new Announcement(ADDRESS, "Zoë", "/srv", "app", "\"x\"\n", NOW, "pi", "main", true).sign(KEY);

  // Fixed, since the fuzzer reads the samples in another process.
  private static final GroupKey GROUP_KEY = new GroupKey(KEY.pubkey(), "00".repeat(32));
  private static final String PROJECT = "ab".repeat(16);
  private static final Profile PROFILE =
      new Profile(KEY.pubkey(), KEY.pubkey(), 1, GROUP_KEY.sealAlike("log", Profile.CONTEXT, "{}"));
  private static final DeviceLog STARTED = new DeviceLog(KEY.pubkey());
  private static final Log.Written START =
      STARTED.write(DeviceLog.start("laptop"), KEY.pubkey(), KEY, Map.of(), NOW);
  private static final String ID = "cd".repeat(16);
  private static final List<Attachment> FILES =
      List.of(new Attachment(ID, "Zoë.log", 12, "01".repeat(32), "23".repeat(32)));
  private static final SignedBroadcast BROADCAST =
      new SignedBroadcast(
              ID,
              PROJECT,
              "api",
              KEY.pubkey(),
              NOW,
              true,
              true,
              "build",
              "t",
              Attachment.toText(FILES),
              "")
          .signedBy(KEY);

  /** A parser with what must hold of it, and an input that it takes. */
  record Target(String sample, Consumer<byte[]> check) {}

  static final List<Target> TARGETS =
      List.of(
          new Target(
              "[{\"to\":\""
                  + ADDRESS
                  + "\",\"id\":\"a\",\"expires\":1,\"payload\":{\"a\":[1.5e3,null,true,\"é\\u00e9\"]}}]",
              Parsers::send),
          new Target(
              "{\"me\":\"" + ADDRESS + "\",\"ack\":\"c\",\"max\":3,\"wait_ms\":10}",
              bytes -> assertThat(RecvRequest.parse(bytes).max()).isBetween(1, Limits.BATCH_ITEMS)),
          new Target(ANNOUNCEMENT, Parsers::listing),
          new Target(
              ANNOUNCEMENT,
              bytes ->
                  assertThat(Announcement.verify(Json.parse(bytes)))
                      .isEqualTo(Announcement.verify(Json.parse(ANNOUNCEMENT)))),
          new Target(
              Login.sign(KEY, "http://localhost", NOW).toString(),
              bytes ->
                  assertThat(Login.verify(Json.parse(bytes), NOW))
                      .isEqualTo(new Login(KEY.pubkey(), "http://localhost", NOW))),
          new Target(
              Envelope.seal(ADDRESS, ADDRESS, new Content.Goodbye("bye"), NOW, 1).sign(KEY),
              bytes ->
                  assertThat(Envelope.verify(Json.parse(bytes)).open(KEY))
                      .contains(new Content.Goodbye("bye"))),
          new Target(
              "{\"kind\":\"receipt\",\"ids\":[\"a\"],\"status\":\"read\",\"text\":\"t\",\"name\":\"n\"}",
              Parsers::content),
          new Target(
              ADDRESS.toString(),
              bytes -> assertThat(Address.parse(text(bytes))).hasToString(text(bytes))),
          new Target(
              "https://[::1]:7655/a%20b/",
              bytes -> roundTrip(text(bytes), RelayUrl::parse, RelayUrl::toString)),
          new Target(
              new Invite(RelayUrl.parse("https://relay.example"), "t", "ab".repeat(32)).encode(),
              bytes -> roundTrip(text(bytes), Invite::parse, Invite::encode)),
          new Target(
              new Line(Line.Purpose.BOT, Invite.to(RelayUrl.LOCAL), KEY, "ci", "shop", null)
                  .encode(),
              bytes -> assertThat(Line.parse(text(bytes)).key().pubkey()).isEqualTo(KEY.pubkey())),
          new Target(
              GROUP_KEY.seal("log", "card/api", "Zoë"),
              bytes -> assertThat(GROUP_KEY.open("log", "card/api", text(bytes))).isEqualTo("Zoë")),
          new Target(
              PROFILE.sign(KEY).toString(),
              bytes -> assertThat(Profile.verify(Json.parse(bytes))).isEqualTo(PROFILE)),
          new Target(
              InviteProof.sign(PROJECT, KEY, KEY.pubkey()).toString(),
              bytes ->
                  assertThat(InviteProof.verify(Json.parse(bytes)))
                      .isEqualTo(new InviteProof(PROJECT, KEY.pubkey(), KEY.pubkey()))),
          new Target(
              START.entry().json().toString(),
              bytes ->
                  assertThat(Entry.verify(Json.parse(bytes)).json().get("name").asText())
                      .isEqualTo("laptop")),
          new Target(START.wraps().get(0).toJson().toString(), Parsers::wrap),
          new Target(
              Json.string(
                  Line.Anchor.of(STARTED)
                      .toJson()
                      .put("purpose", "member")
                      .put("url", "https://relay.example")
                      .put("name", "bob")
                      .put("seed", "00".repeat(32))),
              Parsers::lineWithItsCheck),
          new Target(deviceEntries(), Parsers::devices),
          new Target(memberEntries(), Parsers::members),
          new Target("src/**/[!a-c][[:digit:]]?\\*é*.java\nsrc/main/d1x*é.java", Parsers::patterns),
          new Target(
              Attachment.toText(FILES),
              bytes ->
                  roundTrip(
                      text(bytes),
                      list -> AttachmentList.opened(list).files(),
                      Attachment::toText)),
          new Target(
              BROADCAST.toJson().toString(),
              bytes -> {
                SignedBroadcast read = SignedBroadcast.fromJson(Json.parse(bytes));
                read.verify();
                assertThat(
                        read.withTexts(
                            read.text(),
                            Attachment.toText(Attachment.listIn(read.attachments())),
                            read.sig()))
                    .isEqualTo(BROADCAST);
              }),
          new Target(
              new Content.Note("t", ID, ID, true, true, FILES).toJson().toString(),
              Parsers::content),
          new Target(
              new ForPerson.Raised(ID, "question", "api", ADDRESS, "Go?", List.of("yes"), NOW, null)
                  .toJson()
                  .toString(),
              Parsers::content),
          new Target(
              "Zoë's laptop",
              bytes ->
                  assertThatCode(() -> Names.require(Names.qualified(text(bytes), KEY.pubkey())))
                      .doesNotThrowAnyException()));

  private static final ObjectMapper OTHER_PARSER =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNumberLength(Limits.BODY_BYTES).build())
              .build());

  private Parsers() {}

  /** Jazzer's entry. The first byte chooses the parser. */
  public static void fuzzerTestOneInput(byte[] input) {
    try {
      if (input.length > 0) {
        TARGETS
            .get(Byte.toUnsignedInt(input[0]) % TARGETS.size())
            .check()
            .accept(Arrays.copyOfRange(input, 1, input.length));
      }
    } catch (RollcallException refused) {
      assertThat(refused.code()).isNotEqualTo(ErrorCode.INTERNAL);
    }
  }

  static byte[] sample(int target) {
    return ((char) target + TARGETS.get(target).sample()).getBytes(UTF_8);
  }

  /**
   * A payload that the broker takes must be JSON to its receiver, or it would spoil a whole reply.
   */
  private static void send(byte[] body) {
    for (SendItem item : SendRequest.parse(body, "")) {
      Payload payload = item.payload();
      requireJson(payload.bytes(), payload.offset(), payload.length());
    }
  }

  private static void listing(byte[] body) {
    byte[] open = Listing.parse(body, NOW, "").openJson();
    byte[] served = Arrays.copyOf(open, open.length + 1);
    served[open.length] = '}';
    assertThat(requireJson(served, 0, served.length).has("age_ms"))
        .as("a sender cannot set its own age")
        .isFalse();
  }

  private static void wrap(byte[] json) {
    List<Wrap> wraps = List.of(Wrap.fromJson(Json.parse(json)));
    assertThat(STARTED.keys().open(List.of(), wraps, List.of(KEY)).values())
        .isSubsetOf(START.key());
  }

  /** Anyone can compute the check digits, so what is behind them must be read with care too. */
  private static void lineWithItsCheck(byte[] json) {
    String body = Base64.getUrlEncoder().withoutPadding().encodeToString(json);
    Line.parse("rollcall2_" + body + Hex.sha256(body).substring(0, 8)).encode();
    BotToken.parse("rollcallbot1_" + body, "The token");
  }

  private static String deviceEntries() {
    SigningKey invite = SigningKey.generate();
    SigningKey desk = SigningKey.generate();
    DeviceLog log = new DeviceLog(KEY.pubkey());
    Map<String, Head> seen = Map.of(PROJECT, new Head(1, "cd".repeat(32)));
    return Json.string(
        List.of(
            write(log, DeviceLog.start("laptop"), KEY),
            write(log, DeviceLog.inviteDevice(invite.pubkey(), NOW), KEY),
            write(log, DeviceLog.accept(invite, "desk"), desk),
            write(log, DeviceLog.revoke(desk.pubkey(), List.of(), seen, null), KEY)));
  }

  private static String memberEntries() {
    Pubkey bot = SigningKey.generate().pubkey();
    MemberLog log = new MemberLog(PROJECT);
    List<Member> founder = List.of(new Member("alice", KEY.pubkey(), Member.Role.ADMIN));
    return Json.string(
        List.of(
            write(log, MemberLog.start("shop", founder, key -> key), KEY),
            write(log, MemberLog.add(new Member("ci", bot, Member.Role.BOT), bot), KEY),
            write(
                log,
                MemberLog.invite(SigningKey.generate().pubkey(), "bob", Member.Role.MEMBER, NOW),
                KEY),
            write(log, MemberLog.remove(bot), KEY)));
  }

  private static JsonNode write(Log log, Change change, SigningKey by) {
    return log.write(change, KEY.pubkey(), by, Map.of(), NOW).entry().json();
  }

  private static void devices(byte[] json) {
    DeviceLog log = new DeviceLog(KEY.pubkey());
    entries(json).forEach(log::apply);
    assertThat(log.isEmpty() || log.devices().stream().anyMatch(one -> !one.revoked())).isTrue();
  }

  private static void members(byte[] json) {
    MemberLog log = new MemberLog(PROJECT);
    Signers.apply(log, entries(json), DeviceLog::new);
    assertThat(
            log.isEmpty()
                || log.members().stream().anyMatch(one -> one.member().role() == Member.Role.ADMIN))
        .isTrue();
  }

  /**
   * Whoever belongs can sign anything, so these skip the signatures and take each hash as given.
   */
  private static List<Entry> entries(byte[] json) {
    JsonNode all = Json.parse(json);
    return IntStream.range(0, all.size())
        .mapToObj(
            i -> Entry.stored(all.path(i), all.path(i + 1).path("prev").asText("ef".repeat(32))))
        .toList();
  }

  /** A pattern on the first line, and after it what is read both as a path and as a pattern. */
  private static void patterns(byte[] lines) {
    String[] both = text(lines).split("\n", 2);
    PathPattern pattern = PathPattern.parse(both[0]);
    String path = PathPattern.composed(both[both.length - 1]);
    PathPattern other = PathPattern.parse(path);
    assertThat(pattern.overlaps(other)).isEqualTo(other.overlaps(pattern));
    if (pattern.covers(path) && !path.endsWith("/")) {
      assertThat(path).startsWith(pattern.start()).endsWith(pattern.end());
      assertThat(pattern.overlaps(other)).isTrue();
    }
  }

  private static void content(byte[] json) {
    Content.parse(Json.parse(json))
        .ifPresent(
            content ->
                assertThat(Content.parse(content.fields().put("kind", content.kind())))
                    .contains(content));
  }

  private static JsonNode requireJson(byte[] bytes, int offset, int length) {
    try {
      String strict = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, offset, length)).toString();
      return OTHER_PARSER
          .reader()
          .with(com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readTree(strict);
    } catch (IOException e) {
      throw new AssertionError("The broker took what is not JSON", e);
    }
  }

  private static <T> void roundTrip(
      String text, Function<String, T> parse, Function<T, String> write) {
    T parsed = parse.apply(text);
    assertThatCode(() -> assertThat(parse.apply(write.apply(parsed))).isEqualTo(parsed))
        .doesNotThrowAnyException();
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
