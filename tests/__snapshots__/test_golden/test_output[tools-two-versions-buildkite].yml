--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    commands:
      - echo '--- Oldest'
      - PATH="$$TOOL_JDK11_HOME/bin:$$PATH" JAVA_HOME="$$TOOL_JDK11_HOME" ./gradlew test
      - echo '--- Newest'
      - PATH="$$TOOL_JDK21_HOME/bin:$$PATH" JAVA_HOME="$$TOOL_JDK21_HOME" ./gradlew test
