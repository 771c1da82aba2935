--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [provision, test, on-failure, cleanup]

.cloud:
  tags: [cloud]
  timeout: 24h
  variables:
    GIT_STRATEGY: empty

provision:
  extends: .cloud
  stage: provision
  script:
    - cluster up

test:
  stage: test
  tags: [tester]
  timeout: 20m
  variables:
    GIT_DEPTH: '0'
  script:
    - make end-to-end

on-failure:
  extends: .cloud
  stage: on-failure
  when: on_failure
  script:
    - cluster logs

cleanup:
  extends: .cloud
  stage: cleanup
  when: always
  script:
    - cluster down
