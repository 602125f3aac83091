version: 1
program: copilot
install: npm install -g @github/copilot
# It tells of its API's failure as if the model had said it, and ends its turn as usual.
acp: {error_prefix: "Error: "}
always:
  args:
    - --acp
    - --no-auto-update
    - --disable-client-telemetry
    # A fresh home trusts no project, so the project's MCP servers stay off. These would act on GitHub.
    - --disable-builtin-mcps
    - --no-remote-export
    - --no-ask-user
    - --secret-env-vars=COPILOT_PROVIDER_API_KEY,COPILOT_GITHUB_TOKEN
model:
  args: ["--model={model}"]
endpoint:
  env:
    COPILOT_OFFLINE: "true"
    COPILOT_PROVIDER_BASE_URL: "{endpoint}"
    COPILOT_PROVIDER_API_KEY: "{key}"
    COPILOT_MODEL: "{model}"
pass: [COPILOT_MODEL, COPILOT_GH_HOST, GH_HOST]
credentials:
  # It signs in to GitHub with this, which then names the model's host. So there is no one `api` for the key proxy.
  - env: COPILOT_GITHUB_TOKEN
    subscription: true
# With `--acp` it runs the project's hooks even if it does not trust the project, and in spite of `disableAllHooks`.
hidden:
  - .github/hooks/
  - .github/copilot/settings.json
  - .github/copilot/settings.local.json
  - .claude/settings.json
  - .claude/settings.local.json
