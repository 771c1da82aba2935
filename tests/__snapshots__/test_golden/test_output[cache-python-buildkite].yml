--- # .buildkite/pipeline.yml
steps:
  - label: pip
    key: pip
    plugins:
      - cache#v1.12.0:
          path: .cache/pip
          manifest: requirements.txt
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
      - cache#v1.12.0:
          path: .cache/huggingface
          manifest: requirements.txt
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
      - cache#v1.12.0:
          path: .cache/torch
          manifest: requirements.txt
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export PIP_CACHE_DIR="$$WORKSPACE/.cache/pip"
      - export HF_HUB_CACHE="$$WORKSPACE/.cache/huggingface"
      - export TORCH_HOME="$$WORKSPACE/.cache/torch"
      - pip install -r requirements.txt && python evaluate.py

  - label: uv
    key: uv
    depends_on: pip
    plugins:
      - cache#v1.12.0:
          path: .cache/uv
          manifest: service/uv.lock
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export UV_CACHE_DIR="$$WORKSPACE/.cache/uv"
      - mkdir -p service
      - cd service
      - uv run pytest

  - label: conda
    key: conda
    depends_on: uv
    plugins:
      - cache#v1.12.0:
          path: .cache/conda
          manifest: environment.yml
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export CONDA_PKGS_DIRS="$$WORKSPACE/.cache/conda"
      - conda env create -f environment.yml
