# Judges each pull request. Copy it to .github/workflows/, and put the owner of mendgate's repository for OWNER.
name: Check pull requests

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is also a change of base
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  # Give this job no `if`: GitHub takes a skipped job for a passed check.
  mendgate:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      checks: read # what a reviewer had been shown
      pull-requests: write # the reviews and the comment
      security-events: write # SARIF
      # `write` lets a review re-run the push's check. With `read`, which SARIF needs in a private repository,
      # you re-run it by hand.
      actions: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false

      # Tests get no network, so install what they need. This step has no sandbox, and code that ran here could forge
      # the verdict and take the token. So it installs the base's list, outside the checkout: a pull request that
      # changes the list is tested with the old one.
      - name: Install the base's dependencies
        env:
          BASE: ${{ github.event.pull_request.base.ref }}
        run: |
          git show "refs/remotes/origin/$BASE:requirements.txt" > "$RUNNER_TEMP/requirements.txt"
          cd "$RUNNER_TEMP"
          python3 -m venv venv
          venv/bin/pip install pytest -r requirements.txt
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - id: mendgate
        uses: OWNER/mendgate/host/action@v0.1.1

      # Leave this out if the repository has no code scanning.
      - if: ${{ !cancelled() && steps.mendgate.outputs.sarif != '' && github.event_name == 'pull_request' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.mendgate.outputs.sarif }}
