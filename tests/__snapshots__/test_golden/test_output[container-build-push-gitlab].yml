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
  DOCKER_TLS_CERTDIR: /certs

default:
  before_script:
    # As on Jenkins, only the last command of a pipe decides
    - set +o pipefail
    - mkdir -p "$WORKSPACE_TMP"
  after_script:
    - rm -rf "$WORKSPACE_TMP"

image-2:
  image: docker:28
  services: ['docker:28-dind']
  timeout: 24h
  script:
    - export DOCKER_CONFIG="$WORKSPACE_TMP/docker-registry-login"
    - |
      (
        export REGISTRY_USER="$REGISTRY_LOGIN_USR" REGISTRY_PASSWORD="$REGISTRY_LOGIN_PSW"
        mkdir -p "$DOCKER_CONFIG" && { cp ~/.docker/config.json "$DOCKER_CONFIG" 2>/dev/null || true; }
        printf %s "$REGISTRY_PASSWORD" | docker login -u "$REGISTRY_USER" --password-stdin https://registry.example
      )
    - error=
    - |
      set +e; (set -e
        docker build -t "shop/api:$CI_PIPELINE_IID" .
        docker tag "shop/api:$CI_PIPELINE_IID" "registry.example/shop/api:$CI_PIPELINE_IID"
        docker push "registry.example/shop/api:$CI_PIPELINE_IID"
        docker tag "shop/api:$CI_PIPELINE_IID" registry.example/shop/api:latest
        docker push registry.example/shop/api:latest
      ); [ $? = 0 ] || error=true; set -e
    - docker logout https://registry.example || true
    - '[ -z "$error" ]'
