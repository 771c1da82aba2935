--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'

test:
  parallel:
    matrix:
      - {COMPILER: gcc, SANITIZER: [none, address]}
      - {COMPILER: clang, SANITIZER: [none, address, memory]}
  timeout: 24h
  script:
    - echo '==> Build'
    - make CC=$COMPILER SANITIZE=$SANITIZER
    - echo '==> Check'
    - make check
