--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [assets, service]

variables:
  GIT_DEPTH: '0'

assets:
  stage: assets
  timeout: 24h
  cache:
    key: {prefix: vendor-assets, files: [assets.lock]}
    paths: [vendor/assets]
  script:
    - make assets

service:
  stage: service
  image: maven:3.9-eclipse-temurin-21
  timeout: 24h
  variables:
    MAVEN_OPTS: -Dmaven.repo.local=${CI_PROJECT_DIR}/.cache/maven
  cache:
    - key: {prefix: maven, files: [pom.xml]}
      fallback_keys: [maven]
      paths: [.cache/maven]
    - {key: maven, paths: [.cache/maven], policy: push}
  script:
    - mvn -B verify
