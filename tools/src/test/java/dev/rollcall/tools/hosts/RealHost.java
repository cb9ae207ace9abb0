package dev.rollcall.tools.hosts;

import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Each real host, set up to run offline against a {@link MockModel}. */
enum RealHost {
  CLAUDE(
      "claude",
      "claude --permission-mode default",
      "claude --permission-mode default --continue",
      "/clear",
      "/exit",
      "shortcuts|mode on",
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
   * Writes the host's settings, and returns the user with its variables. This one is opencode's.
   */
  User configure(User user, Path project, String model) throws IOException {
    write(
        user,
        ".config/opencode/opencode.json",
        """
        {"model": "mock/mock", "provider": {"mock": {"npm": "@ai-sdk/openai-compatible",
         "options": {"baseURL": "%s/v1", "apiKey": "dummy"}, "models": {"mock": {}}}}}
        """
            .formatted(model));
    return user.with("OPENCODE_DISABLE_MODELS_FETCH", "1").with("npm_config_offline", "true");
  }

  /** A call of the host's own tool for shell commands. */
  MockModel.Call shell(String command) {
    return switch (this) {
      case CLAUDE -> new MockModel.Call("Bash", Map.of("command", command));
      case CODEX -> new MockModel.Call("exec_command", Map.of("cmd", command));
      case OPENCODE1 ->
          new MockModel.Call("bash", Map.of("command", command, "description", "Run"));
      case OPENCODE2 -> new MockModel.Call("shell", Map.of("command", command));
      case PI -> new MockModel.Call("bash", Map.of("command", command));
    };
  }

  private static void write(User user, String name, String text) throws IOException {
    Path file = user.folder().resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }
}
