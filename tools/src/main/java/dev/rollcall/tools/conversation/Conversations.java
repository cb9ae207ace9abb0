package dev.rollcall.tools.conversation;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The conversations of one MCP server. Each is opened when something first names it, so a home that
 * cannot be used fails the calls, with its cause, and not the server.
 */
public final class Conversations implements AutoCloseable {
  private final Context context;
  private final RunningHost host;
  private final int wakeBudget;
  private final Executor threads;
  private final @Nullable String fixedSession;

  // Guarded by this.
  private final Map<String, Conversation> open = new HashMap<>();
  private Consumer<String> onOpen = id -> {};
  private @Nullable String latest;
  private @Nullable String holderOfFixedSession;
  private boolean closed;

  public Conversations(Context context, RunningHost host, int wakeBudget, Executor threads) {
    this.context = context;
    this.host = host;
    this.wakeBudget = wakeBudget;
    this.threads = threads;
    fixedSession = host.sharesEnvironment() ? null : context.session();
    latest = host.firstConversation();
  }

  /** Is told the host's id for each conversation that opens. */
  public synchronized void onOpen(Consumer<String> listener) {
    onOpen = listener;
  }

  /** Lists the conversation that is there from the start, if there is one. */
  public synchronized void openFirst() {
    if (latest != null) {
      named(latest, true);
    }
  }

  /** The conversation that calls a tool, which some hosts name in the call. */
  public synchronized Conversation calling(@Nullable String id) {
    String caller = host.holdsMany() || latest == null ? id : latest;
    if (caller == null) {
      throw ErrorCode.NO_SESSION.because(
          "The host has not said which conversation this is. Try again in a moment. If it goes on, ask the user to install Rollcall in this host again, and to restart it.");
    }
    return named(caller, host.holdsMany() || latest != null);
  }

  /** Takes in a hook's event, and answers it. */
  public HookAnswer report(HostEvent event) {
    if (event.kind() != HostEvent.Kind.ENDED) {
      return named(event.conversation(), true).report(event);
    }
    if (host.holdsMany()) {
      end(event.conversation());
    }
    return HookAnswer.NONE;
  }

  /** Sends the conversation's wakes to a caller of the link, until the result is run. */
  public Runnable attend(String id, Waker linkWaker) {
    return named(id, true).attend(linkWaker);
  }

  /** Ends the conversations that a shared server would keep for ever. */
  public synchronized void endAbandoned() {
    if (host.holdsMany()) {
      List.copyOf(open.keySet()).stream().filter(this::isAbandoned).forEach(this::end);
    }
  }

  /** All at once, since the host may kill us at any moment. */
  @Override
  public synchronized void close() {
    closed = true;
    List<CompletableFuture<Void>> closing = new ArrayList<>();
    open.values().forEach(each -> closing.add(CompletableFuture.runAsync(each::close, threads)));
    open.clear();
    closing.forEach(CompletableFuture::join);
  }

  private synchronized Conversation named(String id, boolean listed) {
    if (closed) {
      throw ErrorCode.CLOSED.because("The Rollcall server is stopping.");
    }
    // A session that the user named outlasts /clear.
    String key = fixedSession != null && !host.holdsMany() ? fixedSession : id;
    Conversation known = open.get(key);
    if (known != null && (known.isListed() || !listed)) {
      return known;
    }
    Address.requireSessionId(id);
    if (known != null) {
      open.remove(key);
      known.closeButStayJoined();
    }
    if (!host.holdsMany()) {
      open.values().forEach(replaced -> replaced.handOver(id));
      List.copyOf(open.keySet()).forEach(this::end);
    }
    holderOfFixedSession = holderOfFixedSession == null ? key : holderOfFixedSession;
    String session = key.equals(holderOfFixedSession) ? fixedSession : null;
    latest = listed ? id : latest;
    Conversation opened =
        new Conversation(new Conversation.Plan(id, session, listed, wakeBudget), host, context);
    open.put(key, opened);
    opened.begin();
    onOpen.accept(id);
    return opened;
  }

  private boolean isAbandoned(String key) {
    Conversation conversation = open.get(key);
    return conversation != null && conversation.isAbandoned();
  }

  private synchronized void end(String key) {
    Conversation ended = open.remove(key);
    if (ended != null) {
      ended.close();
    }
  }
}
