# Judges each merge request. Add this job to .gitlab-ci.yml.
mendgate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # `check` needs the base
  before_script:
    # Only a merged results pipeline sets the first variable, and there the second is too old.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    # Tests get no network, so install what they need. This has no sandbox, so it takes the base's list, outside the
    # checkout: a merge request that changes the list is tested with the old one.
    - list=$(mktemp -d)
    - git show "$base:requirements.txt" > "$list/requirements.txt"
    # Until mendgate is on PyPI, a package of that name there is not ours: give the URL of its wheel instead.
    - env --chdir "$list" pip install mendgate==0.1.1 pytest -r requirements.txt
  script:
    # The runner puts the job's token in this URL, where the change's tests could read it.
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - mendgate check --yes --base "$base" --grant-ceiling none --junit .mendgate/junit.xml
  artifacts:
    when: always
    paths: [.mendgate/runs/]
    reports:
      junit: .mendgate/junit.xml
