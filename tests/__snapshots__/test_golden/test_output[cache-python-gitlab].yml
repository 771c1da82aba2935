--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [pip, uv, conda]

variables:
  GIT_DEPTH: '0'

pip:
  stage: pip
  timeout: 24h
  variables:
    PIP_CACHE_DIR: ${CI_PROJECT_DIR}/.cache/pip
    HF_HUB_CACHE: ${CI_PROJECT_DIR}/.cache/huggingface
    TORCH_HOME: ${CI_PROJECT_DIR}/.cache/torch
  cache:
    - key: {prefix: pip-huggingface-torch, files: [requirements.txt]}
      fallback_keys: [pip-huggingface-torch]
      paths: [.cache/pip, .cache/huggingface, .cache/torch]
    - {key: pip-huggingface-torch, paths: [.cache/pip, .cache/huggingface, .cache/torch], policy: push}
  script:
    - pip install -r requirements.txt && python evaluate.py

uv:
  stage: uv
  timeout: 24h
  variables:
    UV_CACHE_DIR: ${CI_PROJECT_DIR}/.cache/uv
  cache:
    - key: {prefix: uv, files: [service/uv.lock]}
      fallback_keys: [uv]
      paths: [.cache/uv]
    - {key: uv, paths: [.cache/uv], policy: push}
  script:
    - mkdir -p service
    - cd service
    - uv run pytest

conda:
  stage: conda
  timeout: 24h
  variables:
    CONDA_PKGS_DIRS: ${CI_PROJECT_DIR}/.cache/conda
  cache:
    - key: {prefix: conda, files: [environment.yml]}
      fallback_keys: [conda]
      paths: [.cache/conda/*.conda, .cache/conda/*.tar.bz2]
    - {key: conda, paths: [.cache/conda/*.conda, .cache/conda/*.tar.bz2], policy: push}
  script:
    - conda env create -f environment.yml
