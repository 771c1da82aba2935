--- # .buildkite/pipeline.yml
steps:
  - label: Changes
    key: changes
    commands:
      - |
        changed_files() { case $$1 in *[!0]*) git -c core.quotePath=false diff --name-only --no-renames "$$1...HEAD" ;; esac; }
      - 'pushed_from=$$(buildkite-agent meta-data get buildkite:webhook --default '''' | sed -n ''s/.*"before": *"\([0-9a-f]*\)".*/\1/p'')'
      - |
        if [ "$$BUILDKITE_PULL_REQUEST" = false ]; then
          GIT_PREVIOUS_COMMIT=''
          if [ "$$BUILDKITE_SOURCE" = webhook ]; then GIT_PREVIOUS_COMMIT="$${pushed_from:-HEAD~1}"; fi
        else
          GIT_PREVIOUS_COMMIT="origin/$$BUILDKITE_PULL_REQUEST_BASE_BRANCH"
        fi
      - |
        (
          base="$$GIT_PREVIOUS_COMMIT"
          case $$base in *[!0]*)
            git fetch -q origin "$${base#origin/}" 2>/dev/null || :
            git merge-base "$$base" HEAD >/dev/null || { echo "Cannot tell what has changed since $$base" >&2; exit 1; }
          esac
        )
      - |
        if changed_files "$$GIT_PREVIOUS_COMMIT" | grep -Eix 'docs(/.*)?' >/dev/null; then
          buildkite-agent meta-data set changes-changed_docs true
        fi

  - label: build
    key: build
    depends_on: changes
    commands:
      - CHANGE_ID=$$BUILDKITE_PULL_REQUEST
      - if [ "$$BUILDKITE_PULL_REQUEST" = false ]; then CHANGE_ID=''; fi
      - changed_docs=$$(buildkite-agent meta-data get changes-changed_docs --default '')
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
      - if [ -n "$$changed_docs" ]; then make docs; fi
      - echo '--- Nightly'
      - if [ "$$CAUSE" = schedule ]; then make soak; fi
      - echo '--- Release'
      - |
        if printf '%s\n' "$$BRANCH_NAME" | grep -Eiqx 'release/[^/]*' || { [ -n "$$BUILDKITE_TAG" ] && printf '%s\n' "$$BUILDKITE_TAG" | grep -Eqx 'v[0-9]+\.[0-9]+'; }; then
          make release
        fi
