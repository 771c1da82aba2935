--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  maven:
    name: Maven
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: ~/.m2/repository
          key: maven-${{ runner.os }}-${{ github.job }}-${{ hashFiles('**/pom.xml') }}
          restore-keys: maven-${{ runner.os }}-${{ github.job }}-
      - run: mvn -B verify

  gradle:
    name: Gradle
    needs: maven
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.gradle/caches/modules-2
            ~/.gradle/wrapper
          key: gradle-${{ runner.os }}-${{ github.job }}-${{ hashFiles('app/**/*.gradle*') }}
          restore-keys: gradle-${{ runner.os }}-${{ github.job }}-
      - working-directory: app
        run: ./gradlew check

  sbt:
    needs: gradle
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/coursier
            ~/.ivy2/cache
          key: sbt-${{ runner.os }}-${{ github.job }}-${{ hashFiles('build.sbt') }}
          restore-keys: sbt-${{ runner.os }}-${{ github.job }}-
      - run: sbt test
