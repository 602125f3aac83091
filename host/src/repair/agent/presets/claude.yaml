version: 1
program: claude
install: npm install -g @anthropic-ai/claude-code
always:
  args:
    - --print
    - --output-format=json
    - --no-session-persistence
    - --permission-mode=acceptEdits
    # The project's settings, hooks, skills and MCP servers would run with the agent's key.
    - --setting-sources=user
    - --strict-mcp-config
    - --disable-slash-commands
    - --append-system-prompt=If the project has a CLAUDE.md or AGENTS.md, read it for its conventions. Do not commit.
  env:
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
    CLAUDE_ENV_FILE: "{home}/shell-env.sh"
  files:
    shell-env.sh: unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
# With no sandbox round it, it may edit the project and run nothing that needs permission.
sandboxed:
  args: [--allowedTools=Bash]
model:
  args: ["--model={model}"]
endpoint:
  env:
    ANTHROPIC_BASE_URL: "{endpoint_root}"
    ANTHROPIC_API_KEY: "{key}"
cost_limit:
  args: ["--max-budget-usd={cost_limit}"]
pass: [ANTHROPIC_BASE_URL, ANTHROPIC_MODEL]
credentials:
  - env: ANTHROPIC_AUTH_TOKEN
    api: https://api.anthropic.com
    api_env: [ANTHROPIC_BASE_URL]
  - env: ANTHROPIC_API_KEY
    api: https://api.anthropic.com
    api_env: [ANTHROPIC_BASE_URL]
  - env: CLAUDE_CODE_OAUTH_TOKEN
    api: https://api.anthropic.com
    api_env: [ANTHROPIC_BASE_URL]
    subscription: true
  - login:
      folder: .claude
      moved_by: CLAUDE_CONFIG_DIR
      file: .credentials.json
      # The same file holds the tokens of the user's MCP servers.
      part: claudeAiOauth
      refreshed:
        - /claudeAiOauth/accessToken
        - /claudeAiOauth/refreshToken
        - /claudeAiOauth/expiresAt
        - /claudeAiOauth/refreshTokenExpiresAt
    subscription: true
litter: ["**/.claude/**"]
output:
  answer: {when: {/type: result}, take: [/result]}
  error: {when: {/type: result}, take: [/result, /errors/*]}
  tokens:
    when: {/type: result}
    take:
      - /modelUsage/*/inputTokens
      - /modelUsage/*/outputTokens
      - /modelUsage/*/cacheReadInputTokens
      - /modelUsage/*/cacheCreationInputTokens
  usd: {when: {/type: result}, take: [/total_cost_usd]}
  # An API failure has the subtype `success`, with `is_error`.
  finished:
    - {/type: result, /is_error: false}
    - {/subtype: error_max_turns}
    - {/subtype: error_max_budget_usd}
