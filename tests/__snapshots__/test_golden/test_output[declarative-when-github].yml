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

jobs:
  changes:
    name: Changes
    runs-on: ubuntu-latest
    outputs:
      changed_docs: ${{ env.changed_docs }}
    env:
      GIT_PREVIOUS_COMMIT: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Find the commit to compare with
        run: |
          changed_files() { case $1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$1...HEAD" ;; esac; }
          (
            base="$GIT_PREVIOUS_COMMIT"
            case $base in *[!0]*)
              git fetch -q origin "${base#origin/}" 2>/dev/null || :
              git merge-base "$base" HEAD >/dev/null || { echo "Cannot tell what has changed since $base" >&2; exit 1; }
            esac
          )
          if changed_files "$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then
            echo changed_docs=true >>"$GITHUB_ENV"
          fi

  build:
    needs: changes
    runs-on: ubuntu-latest
    env:
      CHANGE_ID: ${{ github.event.number }}
      BRANCH_NAME: ${{ github.event.number && format('PR-{0}', github.event.number) || github.ref_name }}
      TAG_NAME: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Preview
        run: if [ -n "$CHANGE_ID" ] && [ "$GITHUB_BASE_REF" = main ]; then make preview ID=$CHANGE_ID; fi
      - name: Docs
        if: needs.changes.outputs.changed_docs
        run: make docs
      - name: Nightly
        if: github.event_name == 'schedule'
        run: make soak
      - name: Release
        run: |
          if printf '%s\n' "$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$TAG_NAME" ] && printf '%s\n' "$TAG_NAME" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
            make release
          fi
