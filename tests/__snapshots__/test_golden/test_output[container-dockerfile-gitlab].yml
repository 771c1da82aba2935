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

test:
  tags: [gpu]
  timeout: 24h
  script:
    - docker build -t "ci-ci-dockerfile-3:$CI_COMMIT_SHA" --build-arg CUDA=12.8 -f ci/Dockerfile ci
    - |
      container=$(docker run -d -t -u "$(id -u):$(id -g)" --gpus all \
        -v "$CI_PROJECT_DIR:$CI_PROJECT_DIR" -v "$WORKSPACE_TMP:$WORKSPACE_TMP" "ci-ci-dockerfile-3:$CI_COMMIT_SHA" cat)
    - error=
    - docker exec -w "$PWD" "$container" make test || error=true
    - docker rm -f "$container" >/dev/null
    - '[ -z "$error" ]'
