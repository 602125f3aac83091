version: 1
program: codex
install: npm install -g @openai/codex
always:
  args:
    - exec
    - --json
    - --ephemeral
    - --color=never
    - --skip-git-repo-check
    # A fresh home trusts no project, so the project's settings and MCP servers stay off as well.
    - --ignore-rules
    - --config=features.hooks=false
    # A login would bring the user's connected accounts.
    - --config=features.apps=false
    - --config=features.plugins=false
    - --config=analytics.enabled=false
    - --config=features.unbounded_connection_retries=false
    - --config=approval_policy="never"
    # A login shell would drop the project's tools from PATH.
    - --config=allow_login_shell=false
    - --config=features.shell_snapshot=false
    - --config=shell_environment_policy.exclude=["*_API_KEY"]
# Its own sandbox cannot start inside another.
sandboxed:
  args: [--sandbox=danger-full-access]
unsandboxed:
  args: [--sandbox=workspace-write]
model:
  args: ["--model={model}"]
endpoint:
  args:
    - --config=model_provider="mendgate"
    - --config=model_providers.mendgate.name="mendgate"
    - --config=model_providers.mendgate.base_url="{endpoint}"
    - --config=model_providers.mendgate.env_key="CODEX_API_KEY"
    - --config=model_providers.mendgate.wire_api="responses"
  env:
    CODEX_API_KEY: "{key}"
credentials:
  - env: CODEX_API_KEY
    api: https://api.openai.com/v1
  - login:
      folder: .codex
      moved_by: CODEX_HOME
      file: auth.json
      refreshed: [/tokens/id_token, /tokens/access_token, /tokens/refresh_token, /last_refresh]
    subscription: true
  - env: OPENAI_API_KEY
    as: CODEX_API_KEY
    api: https://api.openai.com/v1
litter: ["**/.codex", "**/.codex/**"]
output:
  answer: {when: {/type: item.completed, /item/type: agent_message}, take: [/item/text]}
  error: {when: {/type: turn.failed}, take: [/error/message]}
  tokens: {when: {/type: turn.completed}, take: [/usage/input_tokens, /usage/output_tokens]}
  finished: [{/type: turn.completed}]
  broken: ["bwrap: "]
