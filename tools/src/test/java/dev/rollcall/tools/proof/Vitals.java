package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a Java process holds at one moment, on Linux. */
record Vitals(long heapKib, long threads, long openFiles) {
  private static final Pattern TOTAL = Pattern.compile("Total +\\d+ +(\\d+)");

  static Vitals of(ProcessHandle process) throws IOException {
    String pid = String.valueOf(process.pid());
    // A histogram collects the garbage first, and counts only what lives.
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process asking = new ProcessBuilder(jcmd, pid, "GC.class_histogram").start();
    Matcher live = TOTAL.matcher(new String(asking.getInputStream().readAllBytes(), UTF_8));
    assertThat(live.find()).as("jcmd answered").isTrue();
    return new Vitals(Long.parseLong(live.group(1)) / 1024, count(pid, "task"), count(pid, "fd"));
  }

  /** Allows for what is in flight: a leak of any of these for each message is far more. */
  void requireAbout(Vitals earlier) {
    assertThat(heapKib).as("live heap").isLessThan(earlier.heapKib + 2048);
    assertThat(threads).as("threads").isLessThan(earlier.threads * 5 / 4 + 4);
    assertThat(openFiles).as("open files").isLessThan(earlier.openFiles * 5 / 4 + 16);
  }

  private static long count(String pid, String what) throws IOException {
    try (Stream<Path> entries = Files.list(Path.of("/proc", pid, what))) {
      return entries.count();
    }
  }
}
