package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tomlj.Toml;
import org.tomlj.TomlTable;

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
  @ValueSource(
      strings = {"claude", "codex", "opencode", "pi", "copilot", "qwen", "kilo", "cline", "gemini"})
  void oursAppearOnceAndThenGoLeavingEveryOtherByte(String host) throws IOException {
    write(".claude/settings.json", otherProgramsHooks());
    write(
        ".claude.json", "{\n  \"cost\": 0.10,\n  \"big\": 12345678901234567890,\n  \"é\": []\n}\n");
    write(".codex/hooks.json", otherProgramsHooks());
    write(".codex/config.toml", CODEX_CONFIG);
    String commented =
        "// Mine\n{\n\t\"mcpServers\": {\"docs\": {}}, /* why */\n\t\"ui\": 1.0 // last\n}";
    for (String file :
        List.of(".qwen/settings.json", ".gemini/settings.json", ".copilot/mcp-config.json")) {
      write(file, commented);
    }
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
  @ValueSource(
      strings = {"claude", "codex", "opencode", "pi", "copilot", "qwen", "kilo", "cline", "gemini"})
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
          codex  | .codex/config.toml    | mcp_servers = 3                 | should be a table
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

    JsonNode server = Json.parse(Toml.parse(config).toJson()).at("/mcp_servers/rollcall");
    assertThat(server.get("command").asText()).isEqualTo(ann.folder() + "/rollcall");
    assertThat(server.get("args")).isEqualTo(Json.parse("[\"mcp\", \"--admin\"]"));
    assertThat(server.get("env_vars").toString()).contains("MINE", "FAR", "ROLLCALL_AGENT");
    assertThat(server.at("/env/A").asText()).isEqualTo("b");
    ann.ok("uninstall", "codex");
    assertThat(Files.readString(config)).isEqualTo(own + trust);
  }

  @Test
  void claudeCodeRegistersTheServerItselfWhereItIsInstalled() throws IOException {
    installAClaudeThatRecordsItsCalls();

    ann.with("CLAUDE_CONFIG_DIR", "work").ok("install", "claude");

    assertThat(files()).containsOnlyKeys("calls", "work/settings.json");
    assertThat(files().get("calls")).startsWith("mcp add-json -s user rollcall {");
  }

  @Test
  void aSecretInClaudeCodesEntryIsKeptAndBecomesNoArgument() throws IOException {
    installAClaudeThatRecordsItsCalls();
    Files.writeString(
        ann.folder().resolve(".claude.json"),
        "{\"mcpServers\":{\"rollcall\":{\"env\":{\"ROLLCALL_BOT_TOKEN\":\"hush\"}}}}");

    ann.ok("install", "claude");

    assertThat(files()).doesNotContainKey("calls");
    assertThat(files().get(".claude.json")).contains("hush", "--host");
  }

  private void installAClaudeThatRecordsItsCalls() throws IOException {
    Path claude = sandbox.folder("bin").resolve("claude");
    Files.writeString(claude, "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n");
    Files.setPosixFilePermissions(claude, PosixFilePermissions.fromString("rwx------"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\\\"$HOME/.local/bin/rollcall\\\" $1",
        "\\\"${HOME}\\\"/my\\\\ tools/rollcall $1",
        "~/bin/rollcall $1 2>/dev/null",
        "JAVA_HOME='/opt/java 17' exec rollcall $1 || true"
      })
  void ourHooksAsThePersonRespeltThemAreKeptAndThenRemoved(String spelling) throws IOException {
    ann.ok("install", "claude");
    Path settings = ann.folder().resolve(".claude/settings.json");
    String respelt =
        Pattern.compile("'[^']*' (hook claude[ a-z]*)")
            .matcher(Files.readString(settings).replace("\"timeout\": 10", "\"timeout\": 5"))
            .replaceAll(hook -> Matcher.quoteReplacement(spelling.replace("$1", hook.group(1))));
    Files.writeString(settings, respelt);

    Result again = ann.ok("install", "claude");
    assertThat(again.out()).isEqualTo("Already installed.\n");
    assertThat(again.err()).contains("rollcall, which is gone");
    assertThat(settings).hasContent(respelt);

    ann.ok("uninstall", "claude");
    assertThat(files()).isEmpty();
  }

  @Test
  void aFileIsWrittenInPlaceWhereItCannotBeSwapped() throws IOException {
    Path real = write("store/settings.json", "{}");
    Files.setPosixFilePermissions(real.getParent(), PosixFilePermissions.fromString("r-x------"));
    Path claude = Files.createDirectories(ann.folder().resolve(".claude"));
    Files.createSymbolicLink(claude.resolve("settings.json"), real);
    Path twin = Files.createLink(ann.folder().resolve("twin"), write(".claude.json", "{}"));
    Object before = Files.getAttribute(real, "unix:ino");

    ann.ok("install", "claude");

    assertThat(real).content().contains("hook claude");
    assertThat(Files.getAttribute(real, "unix:ino")).isEqualTo(before);
    assertThat(twin).content().contains("mcpServers");
    Files.setPosixFilePermissions(real.getParent(), PosixFilePermissions.fromString("rwx------"));
  }

  @ParameterizedTest
  @CsvSource({"claude,.claude/settings.json", "codex,.codex/config.toml"})
  void aReadOnlyFileChangesNothingAndWhatIsPrintedFinishesTheJob(String host, String name)
      throws IOException {
    Path file = write(name, "");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--r--r--"));

    String said = ann.run("install", host).exited(1).err();
    assertThat(said).contains(file + " is read-only");
    assertThat(files()).isEqualTo(Map.of(name, ""));

    Files.delete(file);
    write(name, said.replaceAll("(?m)^(rollcall: |  \\+ |Nothing was changed).*\n", ""));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--r--r--"));
    assertThat(ann.ok("install", host).out()).contains("Changed").doesNotContain(name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[mcp_servers.docs]\nenv = {\n  A = \"b\", # why\n}\n",
        "mcp_servers = { docs = { command = \"docs\" } }\n",
        "mcp_servers.docs.command = \"docs\"\n",
        "note = \"\"\"\n[mcp_servers.rollcall]\n\"\"\"\n",
        "#:schema config.json\n\n# Mine\n[ \"mcp_servers\" . 'docs' ]\n\tcommand = \"\\e\"\n",
        "\uFEFFmodel = 'big'\r\n\r\n[tui]\r\nat = 07:30\r\n"
      })
  void anyTomlThatCodexTakesGetsOursAndLosesItAgain(String saved) throws IOException {
    Path config = write(".codex/config.toml", saved);

    ann.ok("install", "codex");
    TomlTable installed = Toml.parse(Files.readString(config).replace("\uFEFF", ""));
    assertThat(installed.getArray("mcp_servers.rollcall.env_vars").toList())
        .contains("ALL_PROXY", "all_proxy");
    assertThat(installed.getLong("thread_unload_delay_secs")).isZero();

    ann.ok("uninstall", "codex");
    assertThat(Files.readString(config)).isEqualTo(saved);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          claude | .claude/settings.json       | {"disableAllHooks": true} | disableAllHooks
          claude | .claude/settings.local.json | {"disableAllHooks": true} | disableAllHooks
          qwen   | .qwen/settings.json         | {"disableAllHooks": true} | disableAllHooks
          gemini | .gemini/settings.json       | {"hooksConfig": {"enabled": false}} | hooksConfig.enabled
          copilot | .copilot/settings.json     | {"disableAllHooks": true} | disableAllHooks
          codex  | .codex/config.toml          | features.hooks = false    | features.hooks
          """)
  void theSettingThatSwitchesHooksOffIsNamed(String host, String file, String text, String setting)
      throws IOException {
    write(file, text);
    write("rollcall", "").toFile().setExecutable(true);
    assertThat(ann.ok("install", host).err()).contains(setting, file);
    assertThat(ann.run("doctor").out()).contains(setting).doesNotContain("up to date");
  }

  @Test
  void withNoNameEveryHostThatIsHereIsSetUpWhateverAnotherHolds() throws IOException {
    assertThat(ann.run("install").exited(1).err()).contains("No agent host", "claude, codex");
    Files.createFile(sandbox.folder("bin").resolve("pi")).toFile().setExecutable(true);
    write(".claude/settings.json", "{");
    write(".codex/config.toml", "");

    assertThat(ann.run("install").exited(1).err()).contains(".claude/settings.json");
    assertThat(files()).containsKeys(".codex/hooks.json", ".pi/agent/extensions/rollcall/index.js");
    assertThat(ann.folder().resolve(".config/opencode")).doesNotExist();
    assertThat(ann.folder().resolve(".local/state/rollcall/java")).exists();

    Files.delete(ann.folder().resolve(".claude/settings.json"));
    assertThat(ann.json("uninstall")).hasSize(4);
    assertThat(files()).isEmpty();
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
      for (Path file :
          all.filter(Files::isRegularFile).filter(f -> !f.endsWith("rollcall/java")).toList()) {
        files.put(ann.folder().relativize(file).toString(), Files.readString(file));
      }
    }
    return files;
  }
}
