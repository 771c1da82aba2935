--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
      variables:
        BRANCH_NAME: PR-$CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [changes, build]

variables:
  BRANCH_NAME: $CI_COMMIT_REF_NAME
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - |
      changed_files() { case $1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$1...HEAD" ;; esac; }
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

changes:
  stage: changes
  timeout: 24h
  script:
    - GIT_PREVIOUS_COMMIT="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
    - |
      (
        base="$GIT_PREVIOUS_COMMIT"
        case $base in *[!0]*)
          git fetch -q origin "${base#origin/}" 2>/dev/null || :
          git merge-base "$base" HEAD >/dev/null || { echo "Cannot tell what has changed since $base" >&2; exit 1; }
        esac
      )
    - |
      if changed_files "$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then
        printf %s true >"$WORKSPACE_TMP/.handover/changes.changed_docs"
      fi
  artifacts:
    when: always
    paths: [.handover/changes.changed_docs]

build:
  stage: build
  timeout: 24h
  variables:
    CHANGE_ID: $CI_MERGE_REQUEST_IID
  script:
    - changed_docs=$(cat "$WORKSPACE_TMP/.handover/changes.changed_docs" 2>/dev/null || :)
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
    - if [ -n "$changed_docs" ]; then make docs; fi
    - echo '==> Nightly'
    - if [ "$CAUSE" = schedule ]; then make soak; fi
    - echo '==> Release'
    - |
      if printf '%s\n' "$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$CI_COMMIT_TAG" ] && printf '%s\n' "$CI_COMMIT_TAG" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
        make release
      fi
