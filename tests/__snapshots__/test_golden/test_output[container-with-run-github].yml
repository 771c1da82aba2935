--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  integration:
    name: Integration
    runs-on: [self-hosted, docker]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Integration
        run: |
          set_env() { _end=$(mktemp -u) && printf '%s<<%s\n%s\n%s\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }
          container=$(docker run -d -e POSTGRES_HOST_AUTH_METHOD=trust postgres:17)
          set_env container "$container"
      - name: Start the container
        id: start-the-container
        run: |
          container_2=$(docker run -d -t -u "$(id -u):$(id -g)" --link "$container:db" \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" python:3.13 cat)
          error=
          docker exec -w "$PWD" "$container_2" pytest tests/integration || error=true
          docker rm -f "$container_2" >/dev/null
          [ -z "$error" ]
      - name: Stop the container
        if: always() && steps.start-the-container.outcome != 'skipped'
        run: docker stop "$container" && docker rm -f --volumes "$container"
