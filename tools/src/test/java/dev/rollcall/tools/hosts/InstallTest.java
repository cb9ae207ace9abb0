package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InstallTest {
  private static final String CODEX_CONFIG =
      """
      # My settings
      model = "big"   # for now

      [mcp_servers.docs]
      command = "docs"
      args = [
        "--all",
      ]
      """;

  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  // No real host may be found.
  private final User ann = sandbox.user("ann").with("PATH", sandbox.folder("bin").toString());

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode", "pi"})
  void oursAppearOnceAndThenGoLeavingEveryOtherByte(String host) throws IOException {
    write(".claude/settings.json", otherProgramsHooks());
    write(
        ".claude.json", "{\n  \"cost\": 0.10,\n  \"big\": 12345678901234567890,\n  \"é\": []\n}\n");
    write(".codex/hooks.json", otherProgramsHooks());
    write(".codex/config.toml", CODEX_CONFIG);
    write(".config/opencode/plugins/other.js", "// other");
    Map<String, String> before = files();

    assertThat(ann.ok("install", host, "--dry-run").out()).contains("Would change");
    assertThat(files()).isEqualTo(before);

    assertThat(ann.ok("install", host).out()).contains("Changed " + ann.folder(), "  + ");
    Map<String, String> installed = files();
    assertThat(installed).isNotEqualTo(before);
    assertThat(ann.ok("install", host).out()).isEqualTo("Already installed.\n");
    assertThat(files()).isEqualTo(installed);

    assertThat(ann.ok("uninstall", host).out()).contains("  - ");
    assertThat(files()).isEqualTo(before);
    assertThat(ann.ok("uninstall", host).out()).isEqualTo("Not installed.\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode", "pi"})
  void aHomeWithNoSettingsEndsWithNone(String host) throws IOException {
    ann.ok("install", host);
    ann.ok("uninstall", host);
    assertThat(files()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          claude | .claude/settings.json | {"a": 1,}                       | line 1
          claude | .claude/settings.json | {"hooks": []}                   | "hooks" should be an object
          claude | .claude/settings.json | {"hooks": {"Stop": {}}}         | "Stop" should be an array
          claude | .claude.json          | []                              | JSON object
          codex  | .codex/hooks.json     | {"a": 1, "a": 2}                | Duplicate
          codex  | .codex/config.toml    | model =                         | Invalid TOML at line 1
          codex  | .codex/config.toml    | mcp_servers = {a = {b = "c"}}   | [mcp_servers.NAME]
          pi     | .pi/agent/extensions/rollcall/link.js | mine            | did not write it
          """)
  void oneBadFileLeavesAllAlone(String host, String file, String text, String cause)
      throws IOException {
    write(file, text);
    assertThat(ann.run("install", host).exited(1).err()).contains(file, cause);
    assertThat(files()).isEqualTo(Map.of(file, text));
  }

  @Test
  void aFileKeepsItsLinkModeIndentLineEndsAndMark() throws IOException {
    String saved = "\uFEFF{\r\n\t\"theme\": \"dark\"\r\n}\r\n";
    Path real = write("dotfiles/claude.json", saved);
    Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rw-r-----"));
    Path link = Files.createDirectories(ann.folder().resolve(".claude")).resolve("settings.json");
    Files.createSymbolicLink(link, real);

    ann.ok("install", "claude");
    assertThat(Files.readString(real)).contains("\r\n\t\"hooks\": {\r\n");
    ann.ok("uninstall", "claude");

    assertThat(link).isSymbolicLink();
    assertThat(Files.readString(real)).isEqualTo(saved);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(real)))
        .isEqualTo("rw-r-----");
  }

  @Test
  void anInstallationFromAnotherPlaceIsReplaced() throws IOException {
    ann.ok("install", "claude");
    Path settings = ann.folder().resolve(".claude/settings.json");
    String current = Files.readString(settings);
    Files.writeString(settings, current.replace(ann.folder().toString(), "/old place"));

    ann.ok("install", "claude");

    assertThat(Files.readString(settings)).isEqualTo(current);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "./audit.sh && /opt/rollcall hook claude",
        "'./audit.sh' | '/opt/rollcall' hook claude",
        "echo half an emoji \\ud83d"
      })
  void aHookOfTheUsersOwnStaysWhateverItHolds(String command) throws IOException {
    String saved = "{\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"" + command + "\"}]}]}}";
    Path settings = write(".claude/settings.json", saved);

    ann.ok("install", "claude");
    ann.ok("uninstall", "claude");
    assertThat(Json.parse(Files.readString(settings))).isEqualTo(Json.parse(saved));
  }

  @Test
  void codexKeepsWhatTheUserChoseAndWhatItWroteSince() throws IOException {
    String own = "thread_unload_delay_secs = 5\n";
    String trust = "\n# Trust\n[hooks.state.\"x\"]\ntrusted_hash = \"y\"\n";
    Path config =
        write(
            ".codex/config.toml",
            own
                + """

                [mcp_servers.rollcall]
                command = "/old/rollcall"
                args = ["mcp", "--admin"]
                env_vars = ["MINE", {name = "FAR", source = "remote"}]

                [mcp_servers.rollcall.env]
                A = "b"
                """
                + trust);

    ann.ok("install", "codex");

    JsonNode server = new TomlMapper().readTree(config.toFile()).at("/mcp_servers/rollcall");
    assertThat(server.get("command").asText()).isEqualTo(ann.folder() + "/rollcall");
    assertThat(server.get("args")).isEqualTo(Json.parse("[\"mcp\", \"--admin\"]"));
    assertThat(server.get("env_vars").toString()).contains("MINE", "FAR", "ROLLCALL_AGENT");
    assertThat(server.at("/env/A").asText()).isEqualTo("b");
    ann.ok("uninstall", "codex");
    assertThat(Files.readString(config)).isEqualTo(own + trust);
  }

  @Test
  void claudeCodeRegistersTheServerItselfWhereItIsInstalled() throws IOException {
    Path claude = sandbox.folder("bin").resolve("claude");
    Files.writeString(claude, "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n");
    Files.setPosixFilePermissions(claude, PosixFilePermissions.fromString("rwx------"));

    ann.with("CLAUDE_CONFIG_DIR", "work").ok("install", "claude");

    assertThat(files()).containsOnlyKeys("calls", "work/settings.json");
    assertThat(files().get("calls")).startsWith("mcp add-json -s user rollcall {");
  }

  private static String otherProgramsHooks() {
    String entry =
        """
            "%s": [
              {
                "hooks": [
                  {
                    "type": "command",
                    "command": "other hook claude"
                  }
                ]
              }
            ]\
        """;
    return Stream.of("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "New")
        .map(entry::formatted)
        .collect(Collectors.joining(",\n", "{\n  \"hooks\": {\n", "\n  }\n}\n"));
  }

  private Path write(String name, String text) throws IOException {
    Path file = ann.folder().resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private Map<String, String> files() throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(ann.folder())) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        files.put(ann.folder().relativize(file).toString(), Files.readString(file));
      }
    }
    return files;
  }
}
