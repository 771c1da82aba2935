--- # .buildkite/pipeline.yml
steps:
  - label: Kernels
    key: kernels
    agents: {queue: mthreads-gpu}
    env:
      MUSA_LOG: '1'
    plugins:
      - kubernetes:
          podSpecPatch:
            containers:
              - name: container-0
                image: registry.example/musa-dev:4.2
                resources:
                  limits:
                    mthreads.com/gpu: 1
                    memory: 32Gi
                volumeMounts:
                  - name: shm
                    mountPath: /dev/shm
            volumes:
              - name: shm
                emptyDir:
                  medium: Memory
                  sizeLimit: 8Gi
    command: pytest tests/kernels
