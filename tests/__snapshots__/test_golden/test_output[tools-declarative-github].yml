--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  java:
    name: Java
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: '17'
          overwrite-settings: false
      - uses: stCarolas/setup-maven@v5
        with:
          maven-version: '3.9.9'
      - run: mvn -B verify

  go:
    name: Go
    needs: java
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/setup-go@v7
        with:
          go-version: '1.25'
          cache: false
      - run: go vet ./...

  gradle:
    name: Gradle
    needs: go
    runs-on: [self-hosted, android]
    steps:
      - *checkout
      - uses: gradle/actions/setup-gradle@v5
        with:
          gradle-version: '8.14'
          cache-disabled: true
      - run: gradle assemble
