--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: [self-hosted, docker]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build
        run: |
          go_container=$(docker run -d -t --entrypoint cat --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" golang:1.25)
          error=
          docker exec -w "$PWD" "$go_container" go build ./... || error=true
          docker rm -f "$go_container" >/dev/null
          [ -z "$error" ]
      - name: Chart
        run: |
          helm_container=$(docker run -d -t --entrypoint cat --user root --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" alpine/helm:3.18)
          error=
          docker exec -w "$PWD" "$helm_container" helm package --sign --keyring /keys/ring chart || error=true
          docker rm -f "$helm_container" >/dev/null
          [ -z "$error" ]
