--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  assets:
    name: Assets
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: vendor/assets
          key: vendor-assets-${{ runner.os }}-${{ github.job }}-${{ hashFiles('assets.lock') }}
      - run: make assets

  service:
    name: Service
    needs: assets
    runs-on: ubuntu-latest
    container: maven:3.9-eclipse-temurin-21
    steps:
      - *checkout
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
      - uses: actions/cache@v5
        with:
          path: /root/.m2/repository
          key: maven-${{ runner.os }}-${{ github.job }}-${{ hashFiles('**/pom.xml') }}
          restore-keys: maven-${{ runner.os }}-${{ github.job }}-
      - run: mvn -B verify
