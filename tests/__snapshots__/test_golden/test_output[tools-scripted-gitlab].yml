--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [library, site, scan]

variables:
  GIT_DEPTH: '0'

library:
  stage: library
  image: maven:3-eclipse-temurin-21
  timeout: 24h
  script:
    - mvn -B install

site:
  stage: site
  image: node:22
  timeout: 24h
  script:
    - npm run build

scan:
  stage: scan
  timeout: 24h
  script:
    - /opt/sonar-scanner/bin/sonar-scanner
