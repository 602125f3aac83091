version: 1
program: gemini
install: npm install -g @google/gemini-cli
acp: {}
always:
  args: [--acp]
  files:
    # A fresh home trusts no project, so the project's settings, hooks and MCP servers stay off.
    .gemini/settings.json: |
      {
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "advanced": {"ignoreLocalEnv": true},
        "tools": {"shell": {"enableInteractiveShell": false}},
        "security": {
          "folderTrust": {"enabled": true},
          "environmentVariableRedaction": {"enabled": true}
        }
      }
    .gemini/GEMINI.md: If the project has a GEMINI.md or AGENTS.md, read it for its conventions. Do not commit.
model:
  args: ["--model={model}"]
endpoint:
  env:
    GOOGLE_GEMINI_BASE_URL: "{endpoint_root}"
    GEMINI_API_KEY: "{key}"
pass: [GOOGLE_GEMINI_BASE_URL, GEMINI_MODEL]
credentials:
  - env: GEMINI_API_KEY
    api: https://generativelanguage.googleapis.com
    api_env: [GOOGLE_GEMINI_BASE_URL]
litter: ["**/.gemini/**"]
