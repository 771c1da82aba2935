--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [compile, package]

variables:
  POOL:
    value: spot
    description: Where to package
    options: [spot, reserved]
  GIT_DEPTH: '0'

compile:
  stage: compile
  parallel:
    matrix:
      - ARCH: [amd64, arm64]
  tags: [linux, $ARCH]
  timeout: 24h
  script:
    - make ARCH=$ARCH

package:
  stage: package
  tags: [pool-$POOL]
  timeout: 24h
  script:
    - make package
