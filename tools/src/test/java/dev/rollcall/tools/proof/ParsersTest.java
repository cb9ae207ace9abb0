package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParsersTest {
  @Test
  void damagedSamplesAreRefusedOrReadRightly() {
    Random random = new Random(1);
    for (int target = 0; target < Parsers.TARGETS.size(); target++) {
      Parsers.TARGETS
          .get(target)
          .check()
          .accept(Parsers.TARGETS.get(target).sample().getBytes(UTF_8));
      for (int round = 0; round < 300; round++) {
        byte[] input = Parsers.sample(target);
        input[1 + random.nextInt(input.length - 1)] = (byte) random.nextInt(256);
        Parsers.fuzzerTestOneInput(
            random.nextInt(4) > 0 ? input : Arrays.copyOf(input, random.nextInt(input.length)));
      }
    }
  }

  /** {@code -Dseconds=N} sets the length. An input that fails is kept in {@code target}. */
  @Test
  @Tag("fuzz")
  void jazzerFindsNothing(@TempDir Path corpus) throws Exception {
    for (int target = 0; target < Parsers.TARGETS.size(); target++) {
      Files.write(corpus.resolve("sample" + target), Parsers.sample(target));
    }
    Path log = Path.of("target", "jazzer.log");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + Parsers.class.getName(),
                "--instrumentation_includes=dev.rollcall.**",
                "--reproducer_path=target",
                "-artifact_prefix=target/",
                "-max_total_time=" + Integer.getInteger("seconds", 300),
                corpus.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();

    assertThat(jazzer.waitFor()).as("see %s", log.toAbsolutePath()).isZero();
    assertThat(log).content().containsPattern("Done \\d{3,} runs");
  }
}
