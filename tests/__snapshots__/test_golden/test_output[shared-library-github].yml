--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Lint
        run: make lint
      - name: Test
        run: make test
      - name: Deploy
        run: |
          { cat >values.yaml <<'EOF'
          replicas: 2
          strategy: rolling
          EOF
          }
          helm upgrade --install billing chart --values values.yaml
