package dev.rollcall.tools.hosts;

import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Each real host, set up to run offline against a {@link MockModel}. */
enum RealHost {
  CLAUDE(
      "claude",
      "claude --permission-mode default",
      "claude --permission-mode default --continue",
      "/clear",
      "/exit",
      "shortcuts|mode on|edits on",
      "true") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(
          user,
          ".claude.json",
          """
          {"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]},
           "projects": {"%s": {"hasTrustDialogAccepted": true}}}
          """
              .formatted(project));
      write(
          user,
          ".claude/settings.json",
          """
          {"permissions": {"allow": ["Bash(touch began)", "Bash(sleep:*)"]}}
          """);
      return user.with("ANTHROPIC_BASE_URL", model)
          .with("ANTHROPIC_API_KEY", "dummy")
          .with("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    }
  },

  CODEX(
      "codex",
      "codex",
      "codex resume --last",
      "/clear",
      "/quit",
      "mock default|Hooks need review",
      "codex app-server daemon stop") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(
          user,
          ".codex/config.toml",
          """
          model = "mock"
          model_provider = "mock"

          [model_providers.mock]
          name = "mock"
          base_url = "%s/v1"
          wire_api = "responses"
          env_key = "MOCK_KEY"

          [projects."%s"]
          trust_level = "trusted"
          """
              .formatted(model, project));
      return user.with("MOCK_KEY", "dummy");
    }
  },

  OPENCODE1("opencode", "opencode", "opencode -c", "/new", "/exit", "ctrl\\+p commands", "true"),

  OPENCODE2(
      "opencode",
      "opencode",
      "opencode -c",
      "/new",
      "/exit",
      "Build · mock",
      "opencode service stop"),

  PI(
      "pi",
      "pi --provider mock --model mock",
      "pi --provider mock --model mock --continue",
      "/new",
      "/quit",
      "%/\\d+k",
      "true") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(
          user,
          ".pi/agent/models.json",
          """
          {"providers": {"mock": {"baseUrl": "%s/v1", "api": "openai-completions",
           "apiKey": "dummy", "models": [{"id": "mock"}]}}}
          """
              .formatted(model));
      return user.with("PI_OFFLINE", "1");
    }
  },

  COPILOT(
      "copilot",
      "copilot --allow-tool=shell --allow-tool=write",
      "copilot --continue",
      "/clear",
      "/exit",
      "mock",
      "true") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(user, ".copilot/config.json", "{\"trustedFolders\": [\"" + project + "\"]}");
      write(user, ".copilot/settings.json", "{\"experimental\": true}");
      return user.with("COPILOT_OFFLINE", "true")
          .with("COPILOT_PROVIDER_BASE_URL", model + "/v1")
          .with("COPILOT_MODEL", "mock");
    }
  },

  QWEN(
      "qwen",
      "qwen --approval-mode auto-edit --allowed-tools run_shell_command",
      "qwen --approval-mode default --continue",
      "/clear",
      "/quit",
      "Type your message",
      "true") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(
          user,
          ".qwen/settings.json",
          """
          {"security": {"auth": {"selectedType": "openai"}},
           // Its side jobs would be taken for the agent's own requests.
           "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
           "ui": {"enableFollowupSuggestions": false}}
          """);
      return user.with("OPENAI_BASE_URL", model + "/v1")
          .with("OPENAI_API_KEY", "dummy")
          .with("OPENAI_MODEL", "mock");
    }
  },

  KILO("kilo", "kilo", "kilo -c", "/new", "/exit", "ctrl\\+p commands", "true"),

  CLINE(
      "cline", "cline", "cline --id SESSION", "/clear", "/quit", "Auto-approve", "cline hub stop") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      // An advertisement would take the first keys.
      write(
          user,
          ".cline/data/settings/cli-notices.json",
          """
          {"shown": {"cline-cli-cline-pass-intro": true, "cline-cli-desktop-launch": true}}
          """);
      user.shell(
              "cline auth --provider openai-compatible --apikey dummy --modelid mock --baseurl "
                  + model
                  + "/v1")
          .exited(0);
      return user;
    }
  },

  GEMINI(
      "gemini",
      "gemini --approval-mode auto_edit --allowed-tools run_shell_command",
      "gemini --resume",
      "/clear",
      "/quit",
      "Type your message",
      "true") {
    @Override
    User configure(User user, Path project, String model) throws IOException {
      write(
          user,
          ".gemini/settings.json",
          """
          {"security": {"auth": {"selectedType": "gemini-api-key"}},
           "model": {"name": "gemini-2.5-flash"}}
          """);
      write(user, ".gemini/trustedFolders.json", "{\"" + project + "\": \"TRUST_FOLDER\"}");
      return user.with("GOOGLE_GEMINI_BASE_URL", model).with("GEMINI_API_KEY", "dummy");
    }
  };

  final String installName;
  final String start;
  final String resume;
  final String clear;
  final String quit;
  final String readyPattern;
  final String stopDaemon;

  RealHost(
      String installName,
      String start,
      String resume,
      String clear,
      String quit,
      String readyPattern,
      String stopDaemon) {
    this.installName = installName;
    this.start = start;
    this.resume = resume;
    this.clear = clear;
    this.quit = quit;
    this.readyPattern = readyPattern;
    this.stopDaemon = stopDaemon;
  }

  /**
   * Writes the host's settings, and returns the user with its variables. This one is opencode's and
   * Kilo's.
   */
  User configure(User user, Path project, String model) throws IOException {
    write(
        user,
        ".config/" + installName + "/" + installName + ".json",
        """
        {"model": "mock/mock", "provider": {"mock": {"npm": "@ai-sdk/openai-compatible",
         "options": {"baseURL": "%s/v1", "apiKey": "dummy"}, "models": {"mock": {}}}}}
        """
            .formatted(model));
    return user.with(installName.toUpperCase(Locale.ROOT) + "_DISABLE_MODELS_FETCH", "1")
        .with("npm_config_offline", "true");
  }

  /** As {@link #start}, but so that the host asks before it runs a command. */
  String startAsking() {
    return switch (this) {
      case COPILOT, GEMINI -> installName;
      case QWEN -> "qwen --approval-mode default";
      default -> start;
    };
  }

  /** A call of the host's own tool for shell commands. */
  MockModel.Call shell(String command) {
    return switch (this) {
      case CLAUDE -> new MockModel.Call("Bash", Map.of("command", command));
      case CODEX -> new MockModel.Call("exec_command", Map.of("cmd", command));
      case OPENCODE1, KILO, COPILOT ->
          new MockModel.Call("bash", Map.of("command", command, "description", "Run"));
      case OPENCODE2 -> new MockModel.Call("shell", Map.of("command", command));
      case PI -> new MockModel.Call("bash", Map.of("command", command));
      case QWEN, GEMINI ->
          new MockModel.Call(
              "run_shell_command", Map.of("command", command, "is_background", false));
      case CLINE -> new MockModel.Call("run_commands", Map.of("commands", List.of(command)));
    };
  }

  /** A call of the host's own tool that makes a file. */
  MockModel.Call create(Path file) {
    String path = file.toString();
    String patch = "*** Begin Patch\n*** Add File: " + file.getFileName() + "\n+x\n*** End Patch\n";
    return switch (this) {
      case CLAUDE -> new MockModel.Call("Write", Map.of("file_path", path, "content", "x"));
      case CODEX -> new MockModel.Call("apply_patch", Map.of("input", patch));
      case OPENCODE1, KILO -> new MockModel.Call("write", Map.of("filePath", path, "content", "x"));
      case OPENCODE2, PI -> new MockModel.Call("write", Map.of("path", path, "content", "x"));
      case COPILOT -> new MockModel.Call("create", Map.of("path", path, "file_text", "x"));
      case QWEN, GEMINI ->
          new MockModel.Call("write_file", Map.of("file_path", path, "content", "x"));
      case CLINE -> new MockModel.Call("editor", Map.of("path", path, "new_text", "x"));
    };
  }

  private static void write(User user, String name, String text) throws IOException {
    Path file = user.folder().resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }
}
