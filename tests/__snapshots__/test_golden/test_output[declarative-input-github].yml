--- # .github/workflows/ci.yml
name: CI

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      SLOT:
        type: choice
        options: [blue, green]
        default: blue

permissions:
  contents: read

jobs:
  build:
    name: Build
    runs-on: ubuntu-latest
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
          make site
          stash "$RUNNER_TEMP/site.tar" public/
      - uses: actions/upload-artifact@v7
        with: {name: stash-site, path: '${{ runner.temp }}/site.tar'}

  approve-deploy:
    name: Deploy the site?
    needs: build
    if: github.ref_name == 'main'
    runs-on: ubuntu-latest
    environment: approve-deploy
    permissions:
      contents: read
      actions: read
    outputs:
      slot_value: ${{ env.slot_value }}
    steps:
      - name: Check that an approval was needed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          reviewers=$(gh api "repos/$GITHUB_REPOSITORY/environments/approve-deploy" --jq '[.protection_rules[].reviewers[]?] | length')
          [ "$reviewers" -gt 0 ] || { echo "::error::The environment approve-deploy has no required reviewers"; exit 1; }
      - env:
          SLOT: ${{ inputs.SLOT || 'blue' }}
        run: |
          set_env() { _end=$(mktemp -u) && printf '%s<<%s\n%s\n%s\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }
          slot_value=$SLOT
          set_env slot_value "$slot_value"

  deploy:
    name: Deploy
    needs: approve-deploy
    if: github.ref_name == 'main'
    runs-on: [self-hosted, deploy]
    env:
      SLOT: ${{ needs.approve-deploy.outputs.slot_value }}
    steps:
      - *checkout
      - uses: actions/download-artifact@v8
        with: {name: stash-site, path: '${{ runner.temp }}'}
      - run: |
          tar -xpf - <"$RUNNER_TEMP/site.tar"
          ./deploy public $SLOT
