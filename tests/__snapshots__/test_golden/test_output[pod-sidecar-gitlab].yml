--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'
  KUBERNETES_CPU_REQUEST: '2'
  KUBERNETES_MEMORY_REQUEST: 4Gi

test:
  tags: [gpu]
  image:
    name: python:3.13
    entrypoint: ['']
  services:
    - name: redis:8
      alias: redis
  timeout: 24h
  script:
    - pytest --redis localhost:6379
