--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_STRATEGY: empty

default:
  before_script:
    # As on Jenkins, only the last command of a pipe decides
    - set +o pipefail
    - mkdir -p "$WORKSPACE_TMP"
  after_script:
    - rm -rf "$WORKSPACE_TMP"

build:
  timeout: 24h
  script:
    - echo '==> Fetch'
    - |
      (
        export GIT_USERNAME="$GIT_READER_USR"
        export GIT_PASSWORD="$GIT_READER_PSW"
        export GIT_CONFIG_PARAMETERS="'credential.helper=!f() { echo \"username=\$GIT_USERNAME\"; echo \"password=\$GIT_PASSWORD\"; }; f'"
        git init -q
        git config remote.origin.url https://git.example/team/playbooks.git
        git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
        git fetch --force --tags -- https://git.example/team/playbooks.git '+refs/heads/*:refs/remotes/origin/*'
        git checkout -qf -B main origin/main
      )
    - echo '==> Key'
    - (umask 077 && printf '%s\n' "$DEPLOY_KEY_KEY" >"$WORKSPACE_TMP/deploy-key.key")
    - error=
    - |
      (
        export KEY="$WORKSPACE_TMP/deploy-key.key" REMOTE_USER="$DEPLOY_KEY_USR" &&
        ansible-playbook --private-key "$KEY" -u "$REMOTE_USER" site.yml
      ) || error=true
    - rm -f "$WORKSPACE_TMP/deploy-key.key"
    - '[ -z "$error" ]'
    - echo '==> Agent'
    - (umask 077 && printf '%s\n' "$MIRROR_KEY_KEY" >"$WORKSPACE_TMP/mirror-key.key")
    - error=
    - |
      set +e; (set -e
        export SSH_AUTH_SOCK="$WORKSPACE_TMP/ssh-11" SSH_KEY="$WORKSPACE_TMP/mirror-key.key"
        rm -f "$SSH_AUTH_SOCK"
        ssh-agent -s -a "$SSH_AUTH_SOCK" > "$SSH_AUTH_SOCK.env"
        { cat "$SSH_KEY"; echo; } | ssh-add -
      ); [ $? = 0 ] || error=true; set -e
    - rm -f "$WORKSPACE_TMP/mirror-key.key"
    - '[ -z "$error" ]'
    - error=
    - SSH_AUTH_SOCK="$WORKSPACE_TMP/ssh-11" rsync -a public/ mirror.example:/srv/www || error=true
    - |
      (
        export SSH_AUTH_SOCK="$WORKSPACE_TMP/ssh-11"
        SSH_AGENT_PID=$(sed -n 's/.*SSH_AGENT_PID=\([0-9]*\).*/\1/p' "$SSH_AUTH_SOCK.env") ssh-agent -k || true
      )
    - '[ -z "$error" ]'
