version: 1
program: aider
install: pipx install aider-chat
always:
  args:
    - --message-file={prompt_file}
    - --analytics-log={log_file}
    - --chat-history-file={home}/chat.md
    - --input-history-file={home}/input.txt
    - --yes-always
    - --no-auto-commits
    - --no-dirty-commits
    - --no-gitignore
    - --no-auto-lint
    - --no-auto-test
    - --no-suggest-shell-commands
    - --no-detect-urls
    - --disable-playwright
    - --no-pretty
    - --no-stream
    - --no-fancy-input
    - --no-analytics
    - --no-check-update
    - --no-show-release-notes
    - --no-show-model-warnings
  env:
    # It would wrap the answer's JSON, and say yes to opening a browser.
    COLUMNS: "100000"
    BROWSER: "true"
model:
  args: ["--model={model}"]
endpoint:
  args: ["--model=openai/{model}", "--openai-api-base={endpoint}"]
  env:
    OPENAI_API_KEY: "{key}"
    LITELLM_LOCAL_MODEL_COST_MAP: "True"
  files:
    # With these two it does not fetch lists of prices, and talks to the endpoint alone.
    .aider/caches/model_prices_and_context_window.json: '{"none": {}}'
pass: [OPENAI_API_BASE, OLLAMA_API_BASE, AIDER_MODEL]
credentials:
  - env: OPENROUTER_API_KEY
    models: [openrouter/]
    api: https://openrouter.ai/api/v1
    api_env: [OPENROUTER_API_BASE]
  - env: ANTHROPIC_API_KEY
    models: [anthropic/, claude, sonnet, opus, haiku]
    api: https://api.anthropic.com
    api_env: [ANTHROPIC_API_BASE, ANTHROPIC_BASE_URL]
  - env: DEEPSEEK_API_KEY
    models: [deepseek, r1]
    api: https://api.deepseek.com/beta
    api_env: [DEEPSEEK_API_BASE]
  - env: OPENAI_API_KEY
    models: [openai/, gpt-, chatgpt, o1, o3, o4, "4", "3"]
    api: https://api.openai.com/v1
    api_env: [OPENAI_BASE_URL, OPENAI_API_BASE]
  - env: GEMINI_API_KEY
    models: [gemini, flash]
    api: https://generativelanguage.googleapis.com/v1beta
    api_env: [GEMINI_API_BASE]
# No flag keeps it from loading these, and they can run commands or send its key elsewhere.
hidden: [.env, .aider.conf.yml, .aider.model.settings.yml, .aider.model.metadata.json]
litter: ["**/.aider*", "**/.aider*/**"]
output:
  tokens: {when: {/event: message_send}, take: [/properties/total_tokens]}
  usd: {when: {/event: message_send}, take: [/properties/cost]}
  # It exits 0 whatever the API says.
  started: [{/event: message_send_starting}]
  finished: [{/event: message_send}]
