- id: gpu-overheated
  title: An overheated GPU
  on: gpu
  when: {above: gpu.hw_thermal, limit: 0}
  tag: overheated
  role: fault
  effect: slows
  causes:
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
    - {tag: heat, scope: part, within: 1d, lead: 1d}
  shows: [gpu.temperature, gpu.sm_clock]
  drain: true
  layer: gpu
  owner: provider
  says: "{device} was so hot that its hardware cut its clock"
  fix: Check the fans, airflow and heat sink of {device}.
  check: Watch its temperature under load.
  tests:
    - {readings: {gpu.hw_thermal: [0, 1]}, expect: fires}
    - {readings: {gpu.hw_thermal: [0], gpu.temperature: [83]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: gpu-throttled-by-heat
  title: A GPU slowed by heat
  on: gpu
  # The flag alone also shows on cool and idle GPUs.
  when:
    lasted:
      above: gpu.sw_thermal
      limit: 0
      while:
        all:
          - any: [{above: gpu.temperature, limit: 75}, {above: gpu.memory_temperature, limit: 85}]
          - any: [{below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.7}, {above: gpu.temperature, limit: 88}]
    at_least: 1m
  tag: heat
  role: fault
  effect: slows
  shows: [gpu.temperature, gpu.sm_clock]
  drain: true
  layer: gpu
  owner: provider
  says: "{device} ran at a much lower clock to stay within its temperature limit"
  fix: Check the fans, airflow and heat sink of {device}.
  check: Compare its temperature with its neighbours' under equal load.
  tests:
    - readings: {gpu.sw_thermal: [1], gpu.temperature: [87], gpu.sm_clock: [900], gpu.sm_clock_max: [1980]}
      expect: fires
    - readings: {gpu.sw_thermal: [0], gpu.temperature: [80], gpu.sm_clock: [660], gpu.sm_clock_max: [1590]}
      expect: silent # held down by its power limit
    - readings: {gpu.sw_thermal: [1], gpu.temperature: [27], gpu.sm_clock: [345], gpu.sm_clock_max: [1980]}
      expect: unknown
