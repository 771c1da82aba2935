--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - mkdir -p "$WORKSPACE_TMP"
  after_script:
    - rm -rf "$WORKSPACE_TMP"

build:
  tags: [docker]
  timeout: 24h
  script:
    - echo '==> Build'
    - |
      go_container=$(docker run -d -t --entrypoint cat --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
        -v "$CI_PROJECT_DIR:$CI_PROJECT_DIR" -v "$WORKSPACE_TMP:$WORKSPACE_TMP" golang:1.25)
    - error=
    - docker exec -w "$PWD" "$go_container" go build ./... || error=true
    - docker rm -f "$go_container" >/dev/null
    - '[ -z "$error" ]'
    - echo '==> Chart'
    - |
      helm_container=$(docker run -d -t --entrypoint cat --user root --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
        -v "$CI_PROJECT_DIR:$CI_PROJECT_DIR" -v "$WORKSPACE_TMP:$WORKSPACE_TMP" alpine/helm:3.18)
    - error=
    - docker exec -w "$PWD" "$helm_container" helm package --sign --keyring /keys/ring chart || error=true
    - docker rm -f "$helm_container" >/dev/null
    - '[ -z "$error" ]'
