package dev.rollcall.broker.internal.trust;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices when an operator's certificate is renewed, on a thread of its own. */
public final class CertificateWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CertificateWatch.class);
  private static final long LOOK_MS = 500;

  /** A renewal writes two files, so they may disagree for a moment. */
  private static final int FAILURES_BEFORE_WARNING = 10;

  private final Path certificateFile;
  private final Path keyFile;
  private final Consumer<Tls> onRenewal;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("rollcall-certificate"));

  private Tls served;
  private String servedText = "";
  private int failures;

  public CertificateWatch(Path certificateFile, Path keyFile, Tls served, Consumer<Tls> onRenewal) {
    this.certificateFile = certificateFile;
    this.keyFile = keyFile;
    this.served = served;
    this.onRenewal = onRenewal;
    thread.scheduleWithFixedDelay(this::look, LOOK_MS, LOOK_MS, MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdown();
    try {
      thread.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void look() {
    try {
      String text = PrivateFiles.read(certificateFile);
      if (!text.equals(servedText)) {
        Tls read = Tls.read(certificateFile, keyFile);
        if (!read.chain().equals(served.chain())) {
          onRenewal.accept(read);
        }
        served = read;
        servedText = text;
      }
      failures = 0;
    } catch (RuntimeException e) {
      if (++failures == FAILURES_BEFORE_WARNING) {
        LOG.warn("Keeping the certificate in use: {}", e.getMessage());
      }
    }
  }
}
