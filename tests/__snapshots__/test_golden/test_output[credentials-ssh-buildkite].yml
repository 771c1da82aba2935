--- # .buildkite/pipeline.yml
env:
  GIT_PAGER: cat

steps:
  - label: build
    key: build
    checkout: {skip: true}
    commands:
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - echo '--- Fetch'
      - GIT_READER_USR=$$(buildkite-agent secret get GIT_READER_USR)
      - GIT_READER_PSW=$$(buildkite-agent secret get GIT_READER_PSW)
      - |
        (
          export GIT_USERNAME="$$GIT_READER_USR"
          export GIT_PASSWORD="$$GIT_READER_PSW"
          export GIT_CONFIG_PARAMETERS="'credential.helper=!f() { echo \"username=${BACKSLASH:-\}$$GIT_USERNAME\"; echo \"password=${BACKSLASH:-\}$$GIT_PASSWORD\"; }; f'"
          git init -q
          git config remote.origin.url https://git.example/team/playbooks.git
          git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
          git fetch --force --tags -- https://git.example/team/playbooks.git '+refs/heads/*:refs/remotes/origin/*'
          git checkout -qf -B main origin/main
        )
      - echo '--- Key'
      - DEPLOY_KEY_KEY=$$(buildkite-agent secret get DEPLOY_KEY_KEY)
      - (umask 077 && printf '%s\n' "$$DEPLOY_KEY_KEY" >"$$WORKSPACE_TMP/deploy-key.key")
      - error=
      - |
        DEPLOY_KEY_USR=$$(buildkite-agent secret get DEPLOY_KEY_USR) &&
        (
          export KEY="$$WORKSPACE_TMP/deploy-key.key" REMOTE_USER="$$DEPLOY_KEY_USR" &&
          ansible-playbook --private-key "$$KEY" -u "$$REMOTE_USER" site.yml
        ) || error=true
      - rm -f "$$WORKSPACE_TMP/deploy-key.key"
      - '[ -z "$$error" ]'
      - echo '--- Agent'
      - MIRROR_KEY_KEY=$$(buildkite-agent secret get MIRROR_KEY_KEY)
      - (umask 077 && printf '%s\n' "$$MIRROR_KEY_KEY" >"$$WORKSPACE_TMP/mirror-key.key")
      - error=
      - |
        set +e; (set -e
          export SSH_AUTH_SOCK="$$WORKSPACE_TMP/ssh-11" SSH_KEY="$$WORKSPACE_TMP/mirror-key.key"
          rm -f "$$SSH_AUTH_SOCK"
          ssh-agent -s -a "$$SSH_AUTH_SOCK" > "$$SSH_AUTH_SOCK.env"
          { cat "$$SSH_KEY"; echo; } | ssh-add -
        ); [ $$? = 0 ] || error=true; set -e
      - rm -f "$$WORKSPACE_TMP/mirror-key.key"
      - '[ -z "$$error" ]'
      - error=
      - SSH_AUTH_SOCK="$$WORKSPACE_TMP/ssh-11" rsync -a public/ mirror.example:/srv/www || error=true
      - |
        (
          export SSH_AUTH_SOCK="$$WORKSPACE_TMP/ssh-11"
          SSH_AGENT_PID=$$(sed -n 's/.*SSH_AGENT_PID=\([0-9]*\).*/\1/p' "$$SSH_AUTH_SOCK.env") ssh-agent -k || true
        )
      - '[ -z "$$error" ]'
