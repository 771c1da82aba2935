--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    name: Build
    runs-on: [self-hosted, builder]
    outputs:
      version_value: ${{ env.version_value }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build
        run: |
          trim() { set -- "${1#"${1%%[![:cntrl:] ]*}"}"; printf %s "${1%"${1##*[![:cntrl:] ]}"}"; }
          set_env() { _end=$(mktemp -u) && printf '%s<<%s\n%s\n%s\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }
          version_value=$(git describe --tags)
          version_value=$(trim "$version_value")
          set_env version_value "$version_value"
          status=0
          make --question || status=$?
          if [ "$status" != 0 ]; then make VERSION=$version_value; fi
          if [ -e warnings.txt ]; then echo '::warning::The build is UNSTABLE: The compiler warned'; fi

  announce:
    name: Announce
    needs: build
    if: ${{ !contains(needs.build.outputs.version_value, '-') }}
    runs-on: [self-hosted, publisher]
    env:
      version_value: ${{ needs.build.outputs.version_value }}
    steps:
      - name: Announce
        run: announce "$version_value" --build "$GITHUB_RUN_NUMBER"
