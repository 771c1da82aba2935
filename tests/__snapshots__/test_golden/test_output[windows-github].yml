--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  generate:
    name: Generate
    runs-on: [self-hosted, linux]
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: |
          stash() (
            _files=$(shift; find "$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :)
            : "${_files:?no file matches}"
            mkdir -p "$(dirname "$1")" && printf '%s\n' "$_files" | tar -cf - -T - >"$1"
          )
          make sources
          stash "$RUNNER_TEMP/sources.tar" generated/
      - uses: actions/upload-artifact@v7
        with: {name: stash-sources, path: '${{ runner.temp }}/sources.tar'}

  build:
    name: Build
    needs: generate
    runs-on: [self-hosted, windows]
    defaults:
      run: {shell: 'bash -e {0}'}
    env:
      CONFIGURATION: Release
    steps:
      - *checkout
      - uses: actions/download-artifact@v8
        with: {name: stash-sources, path: '${{ runner.temp }}'}
      - run: tar -xpf - <"$RUNNER_TEMP/sources.tar"
      - shell: cmd
        run: msbuild app.sln /p:Configuration=%CONFIGURATION%
      - shell: powershell
        run: |
          $ErrorActionPreference = 'Continue'
          Compress-Archive -Path "bin/$env:CONFIGURATION/*" -DestinationPath app.zip
          Get-FileHash app.zip
      - name: Archive artifacts
        uses: actions/upload-artifact@v7
        with:
          name: build
          path: app.zip
          if-no-files-found: error
