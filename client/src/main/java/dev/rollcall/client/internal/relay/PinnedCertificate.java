package dev.rollcall.client.internal.relay;

import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import okhttp3.OkHttpClient;
import okio.ByteString;
import org.jspecify.annotations.Nullable;

/** Trusts the one certificate that an invite names, and no authority. */
record PinnedCertificate(Supplier<@Nullable String> fingerprint) implements X509TrustManager {
  static final class Changed extends CertificateException {
    private static final long serialVersionUID = 1;
  }

  static void configure(OkHttpClient.Builder client, Supplier<@Nullable String> fingerprint) {
    PinnedCertificate pin = new PinnedCertificate(fingerprint);
    try {
      SSLContext tls = SSLContext.getInstance("TLS");
      tls.init(new KeyManager[0], new TrustManager[] {pin}, null);
      // The pin identifies the broker, under whichever name or tunnel it is reached.
      client
          .sslSocketFactory(tls.getSocketFactory(), pin)
          .hostnameVerifier((host, session) -> true);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java has TLS", e);
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    if (!ByteString.of(chain[0].getEncoded()).sha256().hex().equals(fingerprint.get())) {
      throw new Changed();
    }
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw new CertificateException("A client takes no clients");
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
