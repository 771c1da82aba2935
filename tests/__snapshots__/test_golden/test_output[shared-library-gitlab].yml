--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'

build:
  tags: [linux]
  timeout: 24h
  script:
    - echo '==> Lint'
    - make lint
    - echo '==> Test'
    - make test
    - echo '==> Deploy'
    - |
      { cat >values.yaml <<'EOF'
      replicas: 2
      strategy: rolling
      EOF
      }
    - helm upgrade --install billing chart --values values.yaml
