name: Set up mendgate
description: Puts mendgate on PATH, with the full sandbox where the runner allows it.

inputs:
  sha256:
    description: The SHA-256 that the release's archive must have. Give several, apart by spaces, for several architectures.
    default: ""
  download-url:
    description: The address of a folder that holds the archive and SHA256SUMS. By default it is this version's release.
    default: ""

runs:
  using: composite
  steps:
    - name: Install mendgate
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/../scripts" install
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
