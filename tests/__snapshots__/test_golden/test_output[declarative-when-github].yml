--- # .github/workflows/ci.yml
name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: '0 2 * * 1-5'
  workflow_dispatch:

permissions:
  contents: read

env:
  CHANGE_ID: ${{ github.event.number }}
  GIT_PREVIOUS_COMMIT: ${{ github.event.pull_request.base.sha || github.event.before }}
  BRANCH_NAME: ${{ github.event.number && format('PR-{0}', github.event.number) || github.ref_name }}
  TAG_NAME: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Preview
        run: if [ -n "$CHANGE_ID" ] && [ "$GITHUB_BASE_REF" = main ]; then make preview ID=$CHANGE_ID; fi
      - name: Docs
        run: |
          changed_files() { case $1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$1...HEAD" ;; esac; }
          if changed_files "$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then make docs; fi
      - name: Nightly
        if: github.event_name == 'schedule'
        run: make soak
      - name: Release
        run: |
          if printf '%s\n' "$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$TAG_NAME" ] && printf '%s\n' "$TAG_NAME" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
            make release
          fi
