--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents:
      queue: rocm
      gfx90a: 'true'
    plugins:
      - docker#v5.13.0:
          image: rocm/dev-ubuntu-24.04:6.4
          devices: [/dev/kfd, /dev/dri]
          additional-groups: [video]
          add-caps: [SYS_PTRACE]
          propagate-uid-gid: true
    commands:
      - echo '--- Build'
      - (cmake -B build && cmake --build build)
      - echo '--- Test'
      - ctest --test-dir build
