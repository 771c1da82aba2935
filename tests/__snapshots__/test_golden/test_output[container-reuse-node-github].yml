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
      - uses: actions/cache@v5
        with:
          path: ~/.m2/repository
          key: maven-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
          restore-keys: maven-${{ runner.os }}-${{ github.job }}-
      - name: Generate
        run: make proto
      - name: Compile
        run: |
          _text="$HOME/.m2:/var/maven/.m2"
          container=$(docker run -d -t -u "$(id -u):$(id -g)" -v "$_text" \
            -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" -v "$RUNNER_TEMP:$RUNNER_TEMP" maven:3.9-eclipse-temurin-21 cat)
          error=
          docker exec -w "$PWD" "$container" mvn -B package || error=true
          docker rm -f "$container" >/dev/null
          [ -z "$error" ]
