--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
      variables:
        BRANCH_NAME: PR-$CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  BRANCH_NAME: $CI_COMMIT_REF_NAME
  GIT_DEPTH: '0'
  CHANGE_ID: $CI_MERGE_REQUEST_IID

default:
  before_script:
    - |
      changed_files() { case $1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$1...HEAD" ;; esac; }

build:
  timeout: 24h
  script:
    - GIT_PREVIOUS_COMMIT="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
    - |
      if [ "$CI_PIPELINE_SOURCE" = schedule ]; then
        CAUSE=schedule
      elif [ "$CI_PIPELINE_SOURCE" = web ] || [ "$CI_PIPELINE_SOURCE" = api ]; then
        CAUSE=manual
      elif [ "$CI_PIPELINE_SOURCE" = pipeline ] || [ "$CI_PIPELINE_SOURCE" = trigger ]; then
        CAUSE=upstream
      else
        CAUSE=push
      fi
    - echo '==> Preview'
    - |
      if [ -n "$CI_MERGE_REQUEST_IID" ] && [ "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" = main ]; then
        make preview ID=$CHANGE_ID
      fi
    - echo '==> Docs'
    - if changed_files "$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then make docs; fi
    - echo '==> Nightly'
    - if [ "$CAUSE" = schedule ]; then make soak; fi
    - echo '==> Release'
    - |
      if printf '%s\n' "$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$CI_COMMIT_TAG" ] && printf '%s\n' "$CI_COMMIT_TAG" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
        make release
      fi
