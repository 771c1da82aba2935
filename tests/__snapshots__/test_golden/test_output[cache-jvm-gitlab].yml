--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [maven, gradle, sbt]

variables:
  GIT_DEPTH: '0'

maven:
  stage: maven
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

gradle:
  stage: gradle
  timeout: 24h
  variables:
    GRADLE_USER_HOME: ${CI_PROJECT_DIR}/.cache/gradle
  cache:
    - key: {prefix: gradle, files: [app/build.gradle.kts]}
      fallback_keys: [gradle]
      paths: [.cache/gradle/caches/modules-2, .cache/gradle/wrapper]
    - {key: gradle, paths: [.cache/gradle/caches/modules-2, .cache/gradle/wrapper], policy: push}
  script:
    - mkdir -p app
    - cd app
    - ./gradlew check

sbt:
  stage: sbt
  timeout: 24h
  variables:
    COURSIER_CACHE: ${CI_PROJECT_DIR}/.cache/sbt
  cache:
    - key: {prefix: sbt, files: [build.sbt]}
      fallback_keys: [sbt]
      paths: [.cache/sbt]
    - {key: sbt, paths: [.cache/sbt], policy: push}
  script:
    - sbt test
