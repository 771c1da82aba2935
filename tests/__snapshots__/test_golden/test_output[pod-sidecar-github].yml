--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  test:
    name: Test
    runs-on: [self-hosted, gpu]
    services:
      redis:
        image: redis:8
        ports: ['6379:6379']
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Test
        run: |
          python_container=$(docker run -d -t --entrypoint cat --gpus 1 --network host \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" python:3.13)
          error=
          docker exec -w "$PWD" "$python_container" pytest --redis localhost:6379 || error=true
          docker rm -f "$python_container" >/dev/null
          [ -z "$error" ]
