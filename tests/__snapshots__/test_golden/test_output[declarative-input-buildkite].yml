--- # .buildkite/pipeline.yml
steps:
  - label: Build
    key: build
    commands:
      - |
        stash() (
          _files=$$(shift; find "$$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$$)' || :)
          : "$${_files:?no file matches}"
          mkdir -p "$$(dirname "$$1")" && printf '%s\n' "$$_files" | tar -cf - -T - >"$$1"
        )
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - make site
      - stash "$$WORKSPACE_TMP/site.tar" public/
      - (cd "$$WORKSPACE_TMP" && buildkite-agent artifact upload site.tar)

  - block: Deploy the site?
    key: approve-deploy
    depends_on: build
    if: build.pull_request.id == null && build.branch =~ /^main$$/i
    blocked_state: running
    allowed_teams: [release-team]
    fields:
      - select: SLOT
        key: approve-deploy-slot_value
        options:
          - {label: blue, value: blue}
          - {label: green, value: green}
        default: blue

  - label: Deploy
    key: deploy
    depends_on: approve-deploy
    if: build.pull_request.id == null && build.branch =~ /^main$$/i
    agents: {queue: deploy}
    commands:
      - slot_value=$$(buildkite-agent meta-data get approve-deploy-slot_value --default '')
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - export SLOT="$$slot_value"
      - buildkite-agent artifact download site.tar "$$WORKSPACE_TMP/" --step build
      - tar -xpf - <"$$WORKSPACE_TMP/site.tar"
      - ./deploy public $$SLOT
