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
  timeout: 24h
  script:
    - echo '==> Compile'
    - make all
    - echo '==> Install'
    - make install PREFIX=out
