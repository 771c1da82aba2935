--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'

cpu-tests:
  tags: [saas-linux-large-amd64]
  timeout: 24h
  script:
    - make test-cpu

gpu-tests:
  tags: [saas-linux-medium-amd64-gpu-standard]
  timeout: 24h
  script:
    - make test-gpu
