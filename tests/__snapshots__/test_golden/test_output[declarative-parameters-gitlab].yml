--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  VERSION:
    value: latest
    description: What to deploy
  REGION:
    value: east
    description: Where to deploy it
    options: [east, west]
  MIGRATE:
    value: 'true'
    description: Migrate the database first
    options: ['true', 'false']
  GIT_DEPTH: '0'

build:
  timeout: 24h
  script:
    - echo '==> Migrate'
    - if [ "$MIGRATE" = true ]; then ./migrate --key "$ADMIN_KEY"; fi
    - echo '==> Deploy'
    - ./deploy --region $REGION "$VERSION"
