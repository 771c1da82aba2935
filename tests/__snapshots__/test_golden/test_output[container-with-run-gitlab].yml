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

integration:
  tags: [docker]
  timeout: 24h
  script:
    - container=$(docker run -d -e POSTGRES_HOST_AUTH_METHOD=trust postgres:17)
    - error=
    - |
      set +e; (set -e
        container_2=$(docker run -d -t -u "$(id -u):$(id -g)" --link "$container:db" \
          -v "$CI_PROJECT_DIR:$CI_PROJECT_DIR" -v "$WORKSPACE_TMP:$WORKSPACE_TMP" python:3.13 cat)
        error_2=
        docker exec -w "$PWD" "$container_2" pytest tests/integration || error_2=true
        docker rm -f "$container_2" >/dev/null
        [ -z "$error_2" ]
      ); [ $? = 0 ] || error=true; set -e
    - (docker stop "$container" && docker rm -f --volumes "$container")
    - '[ -z "$error" ]'
