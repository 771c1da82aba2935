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
  image:
    name: registry.example/team/toolchain:7
    entrypoint: ['']
    docker:
      user: root
  timeout: 24h
  script:
    - make
