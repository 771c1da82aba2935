--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: '11'
          overwrite-settings: false
      - run: echo "TOOL_JDK11_HOME=$JAVA_HOME" >> "$GITHUB_ENV"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: '21'
          overwrite-settings: false
      - run: echo "TOOL_JDK21_HOME=$JAVA_HOME" >> "$GITHUB_ENV"
      - name: Oldest
        run: |
          export PATH="$TOOL_JDK11_HOME/bin:$PATH" JAVA_HOME="$TOOL_JDK11_HOME"
          ./gradlew test
      - name: Newest
        run: |
          export PATH="$TOOL_JDK21_HOME/bin:$PATH" JAVA_HOME="$TOOL_JDK21_HOME"
          ./gradlew test
