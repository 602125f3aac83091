name: mendgate check
description: Judges a pull request by its tests, and takes a maintainer's review as the approval of a handoff.

inputs:
  suite:
    description: The shell command that runs the tests. By default it is loop.yaml's, or else detected.
    default: ""
  working-directory:
    description: The folder of the checkout in which the tests run.
    default: .
  arguments:
    description: More flags for `mendgate check`, split into words as a shell would, with nothing expanded.
    default: ""
  grant-ceiling:
    description: The most that the base's loop.yaml and `arguments` may grant to a command.
    default: none
  require-sandbox:
    description: The weakest sandbox that is accepted, `reduced` or `full`.
    default: reduced
  approve-by-review:
    description: Whether a maintainer's review approves a handoff.
    default: "true"
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  name:
    description: Names the comment and the artifact. Give each use in one repository its own.
    default: mendgate
  sha256:
    description: The SHA-256 that the release's archive must have. Give several, apart by spaces, for several architectures.
    default: ""
  download-url:
    description: The address of a folder that holds the archive and SHA256SUMS. By default it is this version's release.
    default: ""

outputs:
  status:
    description: The result's status, such as `passed`, `rejected` or `handoff`.
    value: ${{ steps.report.outputs.status }}
  result:
    description: The path of the result, as JSON.
    value: ${{ steps.report.outputs.result }}
  sarif:
    description: The path of the findings, as SARIF. It is empty if none was written.
    value: ${{ steps.report.outputs.sarif }}
  junit:
    description: The path of the verdict and each test's result, as JUnit XML. It is empty if none was written.
    value: ${{ steps.report.outputs.junit }}

# Values reach the scripts as variables, never as part of a command. The steps that have the token start no gate.
#
# A bash or a Python on PATH may be the project's, so the system's are used; `command -p` finds that Python. With -I
# and -S it imports nothing from the working folder, from PYTHONPATH or from an installed package.
runs:
  using: composite
  steps:
    - id: install
      name: Install mendgate
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/scripts" install
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}

    - id: check
      name: Check the change
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/scripts" check
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_GRANT_CEILING: ${{ inputs.grant-ceiling }}
        INPUT_REQUIRE_SANDBOX: ${{ inputs.require-sandbox }}
        INPUT_APPROVE_BY_REVIEW: ${{ inputs.approve-by-review }}

    - id: reviews
      name: Read the reviews
      if: steps.check.outputs.reviewable == 'true'
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/scripts" reviews
      env:
        FOLDER: ${{ steps.check.outputs.folder }}
        CHECK_RUN_ID: ${{ job.check_run_id }}
        GITHUB_TOKEN: ${{ github.token }}

    - id: approve
      name: Approve what was reviewed
      if: steps.check.outputs.reviewable == 'true'
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/scripts" approve
      env:
        FOLDER: ${{ steps.check.outputs.folder }}

    # The verdict does not depend on the upload, which fails when the repository's storage is full.
    - name: Upload the run
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      continue-on-error: true
      with:
        name: ${{ inputs.name }}-${{ github.run_attempt }}
        path: ${{ steps.check.outputs.folder }}/upload

    - id: report
      name: Report the verdict
      shell: /bin/bash --noprofile --norc -e {0}
      run: command -p python3 -I -S -B "$GITHUB_ACTION_PATH/scripts" report
      env:
        FOLDER: ${{ steps.check.outputs.folder }}
        INPUT_COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ github.token }}
