--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  test:
    name: Test
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build the image
        run: docker build -t "ci-ci-dockerfile-3:$GITHUB_SHA" --build-arg CUDA=12.8 -f ci/Dockerfile ci
      - name: Test
        run: |
          container=$(docker run -d -t -u "$(id -u):$(id -g)" --gpus all \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" "ci-ci-dockerfile-3:$GITHUB_SHA" cat)
          error=
          docker exec -w "$PWD" "$container" make test || error=true
          docker rm -f "$container" >/dev/null
          [ -z "$error" ]
