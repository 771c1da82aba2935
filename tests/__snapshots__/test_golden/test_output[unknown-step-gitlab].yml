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
    - echo '==> Build'
    - make
    - echo '==> Deploy'
    # TODO(unknown-step): `withMaintenanceWindow` is not a known step, so it was not translated
    # withMaintenanceWindow(minutes: 10) {
    - "echo 'Not translated: Jenkinsfile:5 (unknown-step)' >&2"
    - exit 1
    - ./drain
    # TODO(unknown-step): `rollOut` is not a known step, so it was not translated
    # rollOut service: 'billing', waves: 3
    - "echo 'Not translated: Jenkinsfile:7 (unknown-step)' >&2"
    - exit 1
