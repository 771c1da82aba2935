--- # .buildkite/pipeline.yml
steps:
  - label: Test
    key: test
    agents: {queue: gpu}
    plugins:
      - kubernetes:
          podSpecPatch:
            containers:
              - name: container-0
                image: python:3.13
                resources:
                  requests:
                    cpu: 2
                    memory: 4Gi
                  limits:
                    nvidia.com/gpu: 1
          sidecars:
            - name: redis
              image: redis:8
    command: pytest --redis localhost:6379
