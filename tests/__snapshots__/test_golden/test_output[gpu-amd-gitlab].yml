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
  tags: [rocm, gfx90a]
  image: rocm/dev-ubuntu-24.04:6.4
  timeout: 24h
  script:
    - echo '==> Build'
    - (cmake -B build && cmake --build build)
    - echo '==> Test'
    - ctest --test-dir build
