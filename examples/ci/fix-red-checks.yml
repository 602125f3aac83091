# Starts `mendgate fix` when the workflow named Tests fails. The proven fix is fix.patch in this run's artifact,
# for you to read and `git apply`: nothing is committed or pushed.
#
# Copy it to .github/workflows/ on the default branch, put the owner of mendgate's repository for OWNER, and add
# the secret ANTHROPIC_API_KEY.
name: Fix red checks

on:
  workflow_run: # zizmor: ignore[dangerous-triggers] the job's `if` keeps forks out
    workflows: [Tests]
    types: [completed]

permissions: {}

concurrency:
  group: fix-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
  cancel-in-progress: true

jobs:
  fix:
    # This event has the repository's secrets, whoever wrote the commit. So the job takes only a branch of this
    # repository, and none that Dependabot made, since installing it runs a package that nobody has read.
    if: >-
      github.event.workflow_run.conclusion == 'failure'
      && (github.event.workflow_run.event == 'push' || github.event.workflow_run.event == 'pull_request')
      && github.event.workflow_run.head_repository.full_name == github.repository
      && !startsWith(github.event.workflow_run.head_branch, 'dependabot/')
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
          persist-credentials: false

      - name: Install the project
        run: | # zizmor: ignore[github-env] the path is fixed
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install pytest -r requirements.txt
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - name: Install the agent
        run: npm install --global @anthropic-ai/claude-code@2.1.358 # zizmor: ignore[adhoc-packages] one exact version

      - uses: OWNER/mendgate/host/action/setup@v0.1.1

      # The agent reaches its model and nothing else, and holds a stand-in for the key.
      - name: Fix
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          mendgate fix --yes --agent claude --repairer-network private --max-cost 2 --max-minutes 30
          --runs-dir "$RUNNER_TEMP/runs" --summary "$GITHUB_STEP_SUMMARY" -- pytest -q

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: mendgate-fix-${{ github.run_attempt }}
          path: ${{ runner.temp }}/runs
