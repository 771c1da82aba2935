--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [prepare, test]

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  tags: [builder]
  before_script:
    - |
      stash() (
        _files=$(shift; find "$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :)
        : "${_files:?no file matches}"
        mkdir -p "$(dirname "$1")" && printf '%s\n' "$_files" | tar -cf - -T - >"$1"
      )
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

prepare:
  stage: prepare
  timeout: 24h
  script:
    - |
      for attempt in 1 2 3; do
        ./fetch fonts && break
        [ "$attempt" -lt 3 ]
      done
      for attempt in 1 2 3; do
        ./fetch icons && break
        [ "$attempt" -lt 3 ]
      done
    - stash "$WORKSPACE_TMP/.handover/assets.tar" assets/
  artifacts:
    when: always
    paths: [.handover/assets.tar]
    access: developer

test:
  stage: test
  parallel:
    matrix:
      - {MATRIX_TARGET: server, MATRIX_PORT: '8080'}
      - {MATRIX_TARGET: worker, MATRIX_PORT: '8081'}
      - {MATRIX_TARGET: gateway, MATRIX_PORT: '8082'}
  timeout: 24h
  script:
    - tar -xpf - <"$WORKSPACE_TMP/.handover/assets.tar"
    - make -C "$MATRIX_TARGET" test PORT="$MATRIX_PORT"
