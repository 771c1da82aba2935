--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  library:
    name: Library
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
          java-version: '21'
          overwrite-settings: false
      - name: Library
        run: mvn -B install

  site:
    name: Site
    needs: library
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/setup-node@v7
        with:
          node-version: '22'
      - name: Site
        run: npm run build

  scan:
    name: Scan
    needs: site
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - name: Scan
        run: /opt/sonar-scanner/bin/sonar-scanner
