--- # .buildkite/pipeline.yml
steps:
  - label: Test
    key: test
    agents: {queue: gpu}
    commands:
      - export WORKSPACE="$$PWD"
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - docker build -t "ci-ci-dockerfile-3:$$BUILDKITE_COMMIT" --build-arg CUDA=12.8 -f ci/Dockerfile ci
      - |
        container=$$(docker run -d -t -u "$$(id -u):$$(id -g)" --gpus all \
          -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" "ci-ci-dockerfile-3:$$BUILDKITE_COMMIT" cat)
      - error=
      - docker exec -w "$$PWD" "$$container" make test || error=true
      - docker rm -f "$$container" >/dev/null
      - '[ -z "$$error" ]'
