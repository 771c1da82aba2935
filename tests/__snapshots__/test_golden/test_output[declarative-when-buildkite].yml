--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    commands:
      - |
        changed_files() { case $$1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$$1...HEAD" ;; esac; }
      - CHANGE_ID=$$BUILDKITE_PULL_REQUEST
      - if [ "$$BUILDKITE_PULL_REQUEST" = false ]; then CHANGE_ID=''; fi
      - GIT_PREVIOUS_COMMIT="origin/$$BUILDKITE_PULL_REQUEST_BASE_BRANCH"
      - if [ "$$BUILDKITE_PULL_REQUEST" = false ]; then GIT_PREVIOUS_COMMIT='HEAD~1'; fi
      - |
        if [ "$$BUILDKITE_SOURCE" = schedule ]; then
          CAUSE=schedule
        elif [ "$$BUILDKITE_SOURCE" = ui ] || [ "$$BUILDKITE_SOURCE" = api ]; then
          CAUSE=manual
        elif [ "$$BUILDKITE_SOURCE" = trigger_job ]; then
          CAUSE=upstream
        else
          CAUSE=push
        fi
      - BRANCH_NAME="PR-$$BUILDKITE_PULL_REQUEST"
      - if [ "$$BUILDKITE_PULL_REQUEST" = false ]; then BRANCH_NAME=$$BUILDKITE_BRANCH; fi
      - export CHANGE_ID
      - echo '--- Preview'
      - |
        if [ -n "$$CHANGE_ID" ] && [ "$$BUILDKITE_PULL_REQUEST_BASE_BRANCH" = main ]; then
          make preview ID=$$CHANGE_ID
        fi
      - echo '--- Docs'
      - if changed_files "$$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then make docs; fi
      - echo '--- Nightly'
      - if [ "$$CAUSE" = schedule ]; then make soak; fi
      - echo '--- Release'
      - |
        if printf '%s\n' "$$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$$BUILDKITE_TAG" ] && printf '%s\n' "$$BUILDKITE_TAG" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
          make release
        fi
