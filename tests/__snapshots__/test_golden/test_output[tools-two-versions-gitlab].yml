--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'

build:
  timeout: 24h
  script:
    - echo '==> Oldest'
    - PATH="$TOOL_JDK11_HOME/bin:$PATH" JAVA_HOME="$TOOL_JDK11_HOME" ./gradlew test
    - echo '==> Newest'
    - PATH="$TOOL_JDK21_HOME/bin:$PATH" JAVA_HOME="$TOOL_JDK21_HOME" ./gradlew test
