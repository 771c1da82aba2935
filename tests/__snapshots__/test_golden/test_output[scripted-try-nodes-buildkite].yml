--- # .buildkite/pipeline.yml
steps:
  - label: Provision
    key: provision
    agents: {queue: cloud}
    checkout: {skip: true}
    command: cluster up

  - label: Test
    key: test
    depends_on: provision
    agents: {queue: tester}
    timeout_in_minutes: 20
    command: make end-to-end

  - label: On failure
    key: on-failure
    depends_on: test
    allow_dependency_failure: true
    agents: {queue: cloud}
    checkout: {skip: true}
    commands:
      - test_outcome=$$(buildkite-agent step get outcome --step test)
      - if [ "$$test_outcome" = passed ]; then exit 0; fi
      - cluster logs

  - label: Cleanup
    key: cleanup
    depends_on: [test, on-failure]
    allow_dependency_failure: true
    agents: {queue: cloud}
    checkout: {skip: true}
    command: cluster down
