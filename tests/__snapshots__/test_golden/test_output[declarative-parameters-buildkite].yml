--- # .buildkite/pipeline.yml
env:
  VERSION: ${VERSION-latest}
  REGION: ${REGION-east}
  MIGRATE: ${MIGRATE-true}

steps:
  - label: build
    key: build
    secrets:
      ADMIN_KEY: ADMIN_KEY
    commands:
      - echo '--- Migrate'
      - if [ "$$MIGRATE" = true ]; then ./migrate --key "$$ADMIN_KEY"; fi
      - echo '--- Deploy'
      - ./deploy --region $$REGION "$$VERSION"
