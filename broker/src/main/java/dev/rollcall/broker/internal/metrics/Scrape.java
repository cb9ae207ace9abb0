package dev.rollcall.broker.internal.metrics;

import dev.rollcall.broker.internal.http.Refusals;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.roster.Listing;
import dev.rollcall.broker.internal.storage.CommitTimes;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import io.prometheus.metrics.expositionformats.ExpositionFormatWriter;
import io.prometheus.metrics.expositionformats.ExpositionFormats;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One reading of the metrics. No label names a key or a session: they would grow without end. */
final class Scrape {
  private static final String PREFIX = "rollcall_";
  private static final ExpositionFormats FORMATS = ExpositionFormats.init();

  private final MetricSnapshots.Builder snapshots = MetricSnapshots.builder();

  /** {@code usage} is null if the database did not answer. */
  Scrape(Metrics sources, MailStore.@Nullable Usage usage) {
    addRoster(sources);
    gauge("database_up", "Whether the database answered this scrape.", usage == null ? 0 : 1);
    if (usage != null) {
      gauge("queued_messages", "Messages waiting in all mailboxes.", usage.messages());
      gauge("queued_bytes", "What they count against the storage cap.", usage.bytes());
      counter(
          "evictions",
          "Messages that this broker dropped from full mailboxes.",
          Map.of(Labels.EMPTY, usage.evicted()));
    }
    gauge("storage_cap_bytes", "The --storage-cap.", sources.limits().bytes());
    gauge("waiting_polls", "Requests to /recv that wait for mail.", sources.polls().count());
    gauge("connections", "Open HTTP connections.", sources.server().connections());
    addRefusals(sources.server().refusals());
    addCommits(sources.commits());
    Runtime runtime = Runtime.getRuntime();
    gauge("heap_used_bytes", "Java heap in use.", runtime.totalMemory() - runtime.freeMemory());
    gauge("heap_max_bytes", "The most that the Java heap may take.", runtime.maxMemory());
  }

  Reply reply(@Nullable String accept) {
    ExpositionFormatWriter writer = FORMATS.findWriter(accept);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      writer.write(out, snapshots.build());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Reply.of(200, writer.getContentType(), out.toByteArray());
  }

  private void addRoster(Metrics sources) {
    long now = sources.clock().millis();
    List<Listing> listings = sources.roster().list(null, now);
    long live = listings.stream().filter(listing -> listing.ageMs(now) < Limits.LIVE_MS).count();
    gauge(
        "roster_sessions",
        "Listed sessions.",
        Map.of(
            Labels.of("state", "live"), live, Labels.of("state", "away"), listings.size() - live));
    gauge("roster_cap", "The --roster-cap.", sources.rosterCap());
  }

  private void addRefusals(Refusals refusals) {
    // These are there from the start, or the first of each would not show as an increase.
    Set<ErrorCode> watched =
        EnumSet.of(
            ErrorCode.ROSTER_FULL,
            ErrorCode.STORAGE_FULL,
            ErrorCode.STORAGE_FAILED,
            ErrorCode.RATE_LIMITED,
            ErrorCode.BUSY,
            ErrorCode.INTERNAL);
    counter(
        "refusals",
        "Requests answered with a problem, by its code.",
        Stream.of(ErrorCode.values())
            .filter(code -> watched.contains(code) || refusals.count(code) > 0)
            .collect(Collectors.toMap(code -> Labels.of("code", code.name()), refusals::count)));
  }

  private void addCommits(CommitTimes commits) {
    snapshots.metricSnapshot(
        HistogramSnapshot.builder()
            .name(PREFIX + "commit_seconds")
            .help("How long commits took, from asking for the lock to the sync.")
            .dataPoint(
                HistogramDataPointSnapshot.builder()
                    .classicHistogramBuckets(
                        ClassicHistogramBuckets.of(commits.upperBoundsSeconds(), commits.counts()))
                    .sum(commits.totalSeconds())
                    .build())
            .build());
  }

  private void gauge(String name, String help, long value) {
    gauge(name, help, Map.of(Labels.EMPTY, value));
  }

  private void gauge(String name, String help, Map<Labels, Long> values) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name(PREFIX + name).help(help);
    values.forEach(
        (labels, value) ->
            gauge.dataPoint(
                GaugeDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value.doubleValue())
                    .build()));
    snapshots.metricSnapshot(gauge.build());
  }

  private void counter(String name, String help, Map<Labels, Long> values) {
    CounterSnapshot.Builder counter = CounterSnapshot.builder().name(PREFIX + name).help(help);
    values.forEach(
        (labels, value) ->
            counter.dataPoint(
                CounterDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value.doubleValue())
                    .build()));
    snapshots.metricSnapshot(counter.build());
  }
}
