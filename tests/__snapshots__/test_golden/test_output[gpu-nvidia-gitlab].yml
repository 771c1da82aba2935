--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [lint, train, serve]

variables:
  GIT_DEPTH: '0'

lint:
  stage: lint
  tags: [linux, not-gpu]
  timeout: 24h
  script:
    - make lint

train:
  stage: train
  tags: [linux, a100]
  image: nvcr.io/nvidia/pytorch:25.06-py3
  timeout: 24h
  variables:
    NCCL_DEBUG: WARN
  script:
    - torchrun --nproc-per-node 2 train.py

serve:
  stage: serve
  tags: [docker, gpu]
  timeout: 24h
  script:
    - docker run --rm --runtime=nvidia example/server:edge --self-test
