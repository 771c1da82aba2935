--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'
  BUILD_TYPE: Release

# Builds and tests the calculator.
build:
  timeout: 24h
  script:
    - echo '==> Build'
    - make all
    - echo '==> Test'
    # The slow tests run at night.
    - mkdir -p tests
    - cd tests
    - ./run --quick
