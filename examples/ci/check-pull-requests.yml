# Judges each pull request. Copy it to .github/workflows/, and set the repository variable MENDGATE_GIT to
# the URL from which you install mendgate.
name: Check pull requests

on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # `check` needs the merge base
          persist-credentials: false

      - name: Install mendgate and the project
        env:
          MENDGATE_GIT: ${{ vars.MENDGATE_GIT }}
        run: |
          cargo install --locked --git "$MENDGATE_GIT" mendgate
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install pytest -e .
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - name: Check
        run: >
          mendgate check --grant-ceiling none
          --runs-dir "$RUNNER_TEMP/runs" --junit "$RUNNER_TEMP/runs/junit.xml"
          --sarif "$RUNNER_TEMP/runs/findings.sarif" --summary "$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/runs/findings.sarif

      # After a handoff, download this and run `mendgate approve FOLDER` in a checkout of the same commit.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: mendgate-runs
          path: ${{ runner.temp }}/runs
