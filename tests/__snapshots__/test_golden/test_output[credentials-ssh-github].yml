--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    environment: {name: secrets, deployment: false}
    steps:
      - name: Fetch
        env:
          GIT_USERNAME: ${{ secrets.GIT_READER_USR }}
          GIT_PASSWORD: ${{ secrets.GIT_READER_PSW }}
          GIT_CONFIG_PARAMETERS: '''credential.helper=!f() { echo "username=$GIT_USERNAME"; echo "password=$GIT_PASSWORD"; }; f'''
        run: |
          git init -q
          git config remote.origin.url https://git.example/team/playbooks.git
          git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
          git fetch --force --tags -- https://git.example/team/playbooks.git '+refs/heads/*:refs/remotes/origin/*'
          git checkout -qf -B main origin/main
      - name: Key
        env:
          DEPLOY_KEY_KEY: ${{ secrets.DEPLOY_KEY_KEY }}
        run: (umask 077 && printf '%s\n' "$DEPLOY_KEY_KEY" >"$RUNNER_TEMP/deploy-key.key")
      - name: Key (ansible-playbook)
        env:
          DEPLOY_KEY_USR: ${{ secrets.DEPLOY_KEY_USR }}
        run: |
          error=
          (
            export KEY="$RUNNER_TEMP/deploy-key.key" REMOTE_USER="$DEPLOY_KEY_USR" &&
            ansible-playbook --private-key "$KEY" -u "$REMOTE_USER" site.yml
          ) || error=true
          rm -f "$RUNNER_TEMP/deploy-key.key"
          [ -z "$error" ]
      - name: Agent
        env:
          MIRROR_KEY_KEY: ${{ secrets.MIRROR_KEY_KEY }}
        run: (umask 077 && printf '%s\n' "$MIRROR_KEY_KEY" >"$RUNNER_TEMP/mirror-key.key")
      - name: Start ssh-agent
        run: |
          error=
          set +e; (set -e
            export SSH_AUTH_SOCK="$RUNNER_TEMP/ssh-11" SSH_KEY="$RUNNER_TEMP/mirror-key.key"
            rm -f "$SSH_AUTH_SOCK"
            ssh-agent -s -a "$SSH_AUTH_SOCK" > "$SSH_AUTH_SOCK.env"
            { cat "$SSH_KEY"; echo; } | ssh-add -
          ); [ $? = 0 ] || error=true; set -e
          rm -f "$RUNNER_TEMP/mirror-key.key"
          [ -z "$error" ]
      - id: step
        run: |
          export SSH_AUTH_SOCK="$RUNNER_TEMP/ssh-11"
          rsync -a public/ mirror.example:/srv/www
      - name: Stop ssh-agent
        if: always() && steps.step.outcome != 'skipped'
        run: |
          export SSH_AUTH_SOCK="$RUNNER_TEMP/ssh-11"
          SSH_AGENT_PID=$(sed -n 's/.*SSH_AGENT_PID=\([0-9]*\).*/\1/p' "$SSH_AUTH_SOCK.env") ssh-agent -k || true
