--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [java, go, gradle]

variables:
  GIT_DEPTH: '0'

java:
  stage: java
  image: maven:3.9-eclipse-temurin-17
  timeout: 24h
  script:
    - mvn -B verify

go:
  stage: go
  image: golang:1.25
  timeout: 24h
  script:
    - go vet ./...

gradle:
  stage: gradle
  tags: [android]
  timeout: 24h
  script:
    - gradle assemble
