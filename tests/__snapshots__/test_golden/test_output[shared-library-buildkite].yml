--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents: {queue: linux}
    commands:
      - echo '--- Lint'
      - make lint
      - echo '--- Test'
      - make test
      - echo '--- Deploy'
      - |
        { cat >values.yaml <<'EOF'
        replicas: 2
        strategy: rolling
        EOF
        }
      - helm upgrade --install billing chart --values values.yaml
