package dev.rollcall.client.internal.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ProxyVariables;
import dev.rollcall.protocol.RelayUrl;
import java.net.Authenticator;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/** Sends a client's calls through the proxy that {@link ProxyVariables} name. */
public final class Proxies {
  private static final int CURL_DEFAULT_PORT = 1080;
  private static final String AUTHORIZATION = "Proxy-Authorization";

  private Proxies() {}

  public static void configure(
      OkHttpClient.Builder client, RelayUrl relay, Map<String, String> environment) {
    Optional<String> setting = ProxyVariables.settingFor(relay, environment);
    if (setting.isEmpty()) {
      client.proxy(Proxy.NO_PROXY);
      return;
    }
    String[] parts =
        (setting.get().contains("://") ? setting.get() : "http://" + setting.get()).split("://", 2);
    String scheme = parts[0].toLowerCase(Locale.ROOT);
    HttpUrl proxy = HttpUrl.parse("http://" + parts[1]);
    if (proxy == null || !(scheme.equals("http") || scheme.startsWith("socks5"))) {
      throw ErrorCode.BAD_URL.because(
          "The proxy variable for "
              + relay
              + " must hold an http:// or socks5:// URL. Mend it, or name the relay in NO_PROXY.");
    }
    int port = parts[1].matches(".*:\\d+/?") ? proxy.port() : CURL_DEFAULT_PORT;
    client.proxy(
        new Proxy(
            scheme.equals("http") ? Proxy.Type.HTTP : Proxy.Type.SOCKS,
            InetSocketAddress.createUnresolved(proxy.host(), port)));
    if (!proxy.username().isEmpty() && !scheme.equals("http")) {
      SocksLogin.add(proxy, port);
    } else if (!proxy.username().isEmpty()) {
      String credentials = Credentials.basic(proxy.username(), proxy.password(), UTF_8);
      client.proxyAuthenticator(
          (route, challenge) ->
              challenge.request().header(AUTHORIZATION) != null
                  ? null
                  : challenge.request().newBuilder().header(AUTHORIZATION, credentials).build());
    }
  }

  /**
   * Java asks only the process's one authenticator for a SOCKS password. This one answers for one
   * proxy, and leaves every other question to the authenticator that was there before.
   */
  private static final class SocksLogin extends Authenticator {
    private final HttpUrl proxy;
    private final int port;
    private final @Nullable Authenticator earlier = Authenticator.getDefault();

    private SocksLogin(HttpUrl proxy, int port) {
      this.proxy = proxy;
      this.port = port;
    }

    static synchronized void add(HttpUrl proxy, int port) {
      if (!(Authenticator.getDefault() instanceof SocksLogin last && last.proxy.equals(proxy))) {
        Authenticator.setDefault(new SocksLogin(proxy, port));
      }
    }

    @Override
    protected @Nullable PasswordAuthentication getPasswordAuthentication() {
      if ("SOCKS5".equals(getRequestingProtocol())
          && proxy.host().equalsIgnoreCase(getRequestingHost())
          && port == getRequestingPort()) {
        return new PasswordAuthentication(
            asBytes(proxy.username()), asBytes(proxy.password()).toCharArray());
      }
      return earlier == null
          ? null
          : earlier.requestPasswordAuthenticationInstance(
              getRequestingHost(),
              getRequestingSite(),
              getRequestingPort(),
              getRequestingProtocol(),
              getRequestingPrompt(),
              getRequestingScheme(),
              getRequestingURL(),
              getRequestorType());
    }

    // Java sends a byte for each character, where curl sends UTF-8.
    private static String asBytes(String text) {
      return new String(text.getBytes(UTF_8), ISO_8859_1);
    }
  }
}
