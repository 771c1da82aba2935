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
    - echo '==> Generate'
    - make proto
    - echo '==> Compile'
    - _text="$HOME/.m2:/var/maven/.m2"
    - |
      container=$(docker run -d -t -u "$(id -u):$(id -g)" -v "$_text" \
        -v "$CI_PROJECT_DIR:$CI_PROJECT_DIR" -v "$WORKSPACE_TMP:$WORKSPACE_TMP" maven:3.9-eclipse-temurin-21 cat)
    - error=
    - docker exec -w "$PWD" "$container" mvn -B package || error=true
    - docker rm -f "$container" >/dev/null
    - '[ -z "$error" ]'
