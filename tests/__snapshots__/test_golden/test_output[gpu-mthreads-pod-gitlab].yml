--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'
  KUBERNETES_MEMORY_LIMIT: 32Gi
  MUSA_LOG: '1'

kernels:
  tags: [mthreads-gpu]
  image:
    name: registry.example/musa-dev:4.2
    entrypoint: ['']
  timeout: 24h
  script:
    - pytest tests/kernels
