version: 1
program: opencode
install: npm install -g opencode-ai
acp: {}
always:
  args: [acp, --pure]
  env:
    # The project's settings, plugins and MCP servers would run with the agent's key.
    OPENCODE_DISABLE_PROJECT_CONFIG: "1"
    OPENCODE_DISABLE_EXTERNAL_SKILLS: "1"
    OPENCODE_DISABLE_CLAUDE_CODE: "1"
    OPENCODE_DISABLE_AUTOUPDATE: "1"
    OPENCODE_DISABLE_MODELS_FETCH: "1"
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
    # It runs a server on loopback, through which any user of the machine could drive it.
    OPENCODE_SERVER_PASSWORD: "{password}"
    OPENCODE_CONFIG: "{home}/opencode.json"
    BASH_ENV: "{home}/shell-env.sh"
  files:
    # Left to itself it prefers its maker's hosted model, which needs no key, and sends the project there.
    opencode.json: |
      {
        "disabled_providers": ["opencode"],
        "share": "disabled",
        "snapshot": false,
        "lsp": false,
        "formatter": false,
        "shell": "bash",
        "agent": {"title": {"disable": true}},
        "instructions": ["{home}/instructions.md"]
      }
    instructions.md: If the project has an AGENTS.md or CLAUDE.md, read it for its conventions. Do not commit.
    shell-env.sh: unset ANTHROPIC_API_KEY OPENAI_API_KEY ENDPOINT_API_KEY OPENCODE_SERVER_PASSWORD
    # With this it does not fetch its package for plugins.
    .npmrc: offline=true
unsandboxed:
  env:
    OPENCODE_PERMISSION: '{"bash": "ask", "webfetch": "ask"}'
endpoint:
  env:
    ENDPOINT_API_KEY: "{key}"
    OPENCODE_CONFIG_CONTENT: |
      {
        "enabled_providers": ["endpoint"],
        "provider": {"endpoint": {
          "npm": "@ai-sdk/openai-compatible",
          "options": {"baseURL": "{endpoint}", "apiKey": "{env:ENDPOINT_API_KEY}"},
          "models": {"{model}": {}}
        }}
      }
pass: [ANTHROPIC_BASE_URL, OPENAI_BASE_URL]
credentials:
  - env: ANTHROPIC_API_KEY
    models: [anthropic/, claude]
    api: https://api.anthropic.com/v1
    api_env: [ANTHROPIC_BASE_URL]
  - env: OPENAI_API_KEY
    models: [openai/, gpt-, o1, o3, o4]
    api: https://api.openai.com/v1
    api_env: [OPENAI_BASE_URL]
# It runs the plugins that these name, in spite of `--pure` and OPENCODE_DISABLE_PROJECT_CONFIG.
hidden: [.opencode/, opencode.json, opencode.jsonc]
litter: ["**/.opencode/**"]
