- defaults: {on: gpu}

- id: gpu-overheated
  title: An overheated GPU
  when: {any: [{above: gpu.hw_thermal, limit: 0}, {above: gpu.hw_thermal_share, limit: 10}]}
  tag: overheated
  role: fault
  slows: true
  causes: [collective-timeout, heat, warm, {tag: hardware-slowdown, scope: part, within: 1d, lead: 1m}]
  shows: [gpu.temperature, gpu.sm_clock]
  drain: true
  says: "{device} was so hot that its hardware cut its clock"
  fix: Check the fans, airflow and heat sink of {device}.
  check: Watch its temperature under load.
  false_positives: ["A hot room, until enough other nodes show it too."]
  tests:
    - {readings: {gpu.hw_thermal: [0, 1]}, expect: fires}
    - {readings: {gpu.hw_thermal: [0], gpu.hw_thermal_share: [0], gpu.temperature: [83]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: gpu-throttled-by-heat
  title: A GPU slowed by heat
  tune: {percent_of_time: 25}
  # The flag alone also shows on cool and idle GPUs, and the counter ticks for seconds on cool ones.
  when:
    any:
      - lasted:
          above: gpu.sw_thermal
          limit: 0
          while:
            all:
              - any: [{above: gpu.temperature, limit: 75}, {above: gpu.memory_temperature, limit: 85}]
              - any: [{below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.85}, {above: gpu.temperature, limit: 88}]
        at_least: 1m
      - all: [{above: gpu.thermal_share, limit: $percent_of_time}, {rose: gpu.thermal_ms, by_at_least: 20000}]
  tag: heat
  role: fault
  slows: true
  causes: [warm]
  shows: [gpu.temperature, gpu.sm_clock]
  drain: true
  says: "{device} ran at a lower clock to stay within its temperature limit"
  fix: Check the fans, airflow and heat sink of {device}.
  check: Compare its temperature with its neighbours' under equal load.
  false_positives: ["A hot room, until enough other nodes show it too."]
  tests:
    - readings: {gpu.sw_thermal: [1], gpu.temperature: [87], gpu.sm_clock: [900], gpu.sm_clock_max: [1980]}
      expect: fires
    - {readings: {gpu.thermal_share: [60], gpu.thermal_ms: [0, 600000]}, expect: fires}
    - readings:
        {gpu.sw_thermal: [0], gpu.temperature: [80], gpu.sm_clock: [660], gpu.sm_clock_max: [1590], gpu.thermal_share: [0]}
      expect: silent # held down by its power limit
    - readings: {gpu.sw_thermal: [1], gpu.temperature: [27], gpu.sm_clock: [345], gpu.sm_clock_max: [1980]}
      expect: unknown

- id: hbm-over-limit
  title: GPU memory over its temperature limit
  when:
    any:
      - {above: gpu.memory_temperature, limit: gpu.memory_temperature_limit}
      - {above: gpu.memory_temperature, limit: 105}
      - {above: gpu.memory_temperature, limit: 95, while: {below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.85}}
  tag: heat
  role: fault
  slows: true
  causes: [heat, warm]
  shows: [gpu.sm_clock]
  drain: true
  says: the memory of {device} reached {value}, which is over its limit
  fix: Check the airflow and the heat sink of {device}. Hot memory beside a cool core means a poor thermal contact.
  check: Read `nvidia-smi -q -d TEMPERATURE` on {node} under load.
  false_positives: ["A hot room, until enough other nodes show it too."]
  tests:
    - {readings: {gpu.memory_temperature: [97], gpu.memory_temperature_limit: [95]}, expect: fires}
    - readings:
        {gpu.memory_temperature: [88], gpu.memory_temperature_limit: [95], gpu.sm_clock: [900], gpu.sm_clock_max: [1980]}
      expect: silent
    - {readings: {gpu.temperature: [99]}, expect: unknown}

- id: hbm-hot
  title: Hot GPU memory
  tune: {above_celsius: 84}
  when: {above: gpu.memory_temperature, limit: $above_celsius}
  tag: warm
  role: warning
  shows: [gpu.temperature]
  says: the memory of {device} reached {value}
  fix: Check the airflow and the heat sink of {device} before it throttles.
  check: Compare with its neighbours under equal load.
  false_positives: [A memory-bound job in a warm aisle.]
  tests:
    - {readings: {gpu.memory_temperature: [70, 85]}, expect: fires, says: the memory of gpu0 reached 85 C}
    - {readings: {gpu.memory_temperature: [84], gpu.temperature: [67]}, expect: silent} # it runs hotter than the core
    - {expect: unknown}

- id: gpu-at-temperature-limit
  title: A GPU at its temperature limit
  when: {below: gpu.thermal_margin, limit: 1}
  tag: warm
  role: warning
  shows: [gpu.temperature]
  says: "{device} has no margin left to its temperature limit"
  fix: Check the airflow and the heat sink of {device}.
  check: Compare with its neighbours under equal load.
  false_positives: [A hot room.]
  tests:
    - {readings: {gpu.thermal_margin: [12, 0]}, expect: fires}
    - {readings: {gpu.thermal_margin: [24], gpu.temperature: [53]}, expect: silent}
    - {expect: unknown}

- id: gpu-hot-beside-cold
  title: One GPU much hotter than its neighbours
  tune: {celsius: 15}
  when: {lasted: {above: gpu.temperature_excess, limit: $celsius}, at_least: 1m}
  tag: warm
  role: warning
  shows: [gpu.temperature, gpu.power]
  says: "{device} runs {value} hotter than its neighbours under equal load"
  fix: Check the heat sink or cold plate of {device}, and the airflow to its slot.
  check: Run the same load on every GPU of {node}, and compare.
  false_positives: [A chassis in which one slot alone gets the others' exhaust.]
  tests:
    - {readings: {gpu.temperature_excess: [22]}, expect: fires}
    - {readings: {gpu.temperature_excess: [2, 19, 3]}, expect: silent}
    - {readings: {gpu.temperature: [80]}, expect: unknown}

- id: gpu-hardware-slowdown
  title: A GPU held back by its hardware
  # The flag flickers while clocks change, so the clock must be down too.
  when:
    lasted:
      above: gpu.hw_slowdown
      limit: 0
      while: {all: [{above: gpu.utilization, limit: 50}, {below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.55}]}
    at_least: 30s
  unless: {any: [{above: gpu.hw_thermal, limit: 0}, {above: gpu.power_brake, limit: 0}]}
  tag: hardware-slowdown
  role: fault
  slows: true
  shows: [gpu.sm_clock]
  drain: true
  says: the hardware of {device} has cut its clock, and does not say why
  fix: Check the power cables and the cooling of {device}, and the BMC's event log.
  check: Read `nvidia-smi -q -d PERFORMANCE` on {node} under load.
  false_positives: [A clock change at the moment of the last reading.]
  tests:
    - readings: {gpu.hw_slowdown: [1], gpu.utilization: [99], gpu.sm_clock: [400], gpu.sm_clock_max: [1980]}
      expect: fires
    - readings: {gpu.hw_slowdown: [1, 0], gpu.utilization: [99, 99], gpu.sm_clock: [400, 900], gpu.sm_clock_max: [1980, 1980]}
      expect: silent
    - {expect: unknown}

- id: power-limit-lowered
  title: A lowered GPU power limit
  when: {off_expected: gpu.power_limit, scale: 0.97, origin: [configuration, accepted, past, peers]}
  tag: power-limit
  role: fault
  slows: {when: {any: [{above: gpu.power, limit: gpu.power_limit, scale: 0.97, while: {above: gpu.utilization, limit: 50}}, {below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.97, while: {above: gpu.utilization, limit: 50}}]}}
  shows: [gpu.power, gpu.sm_clock]
  says_several: "{count} GPUs of {node} are limited to {value} where {expected} is expected"
  says: "{device} is limited to {value} where {expected} is expected"
  fix: Restore the limit with `nvidia-smi -pl` on {node}. If nobody set it, look at the BMC's power cap and the supplies.
  check: Read `nvidia-smi -q -d POWER` on {node}.
  false_positives: ["A limit that was lowered on purpose. Set `expected`, or `harbor accept` it."]
  tests:
    - readings: {gpu.power_limit: [700, 400]}
      expected: {gpu.power_limit: 700}
      expect: fires
      says: gpu0 is limited to 400 W where 700 W is expected
    - {readings: {gpu.power_limit: [700], gpu.capped_share: [100]}, expected: {gpu.power_limit: 700}, expect: silent}
    - {readings: {gpu.power_limit: [400]}, expected: {gpu.power_limit: 700}, origin: default, expect: silent}
    - {readings: {gpu.power_limit: [400]}, expect: unknown}

- id: power-limit-below-default
  title: A GPU power limit below its default
  when: {off_expected: gpu.power_limit, scale: 0.97, origin: [default]}
  tag: power-default
  role: suspect
  slows: {when: {any: [{above: gpu.power, limit: gpu.power_limit, scale: 0.97, while: {above: gpu.utilization, limit: 50}}, {below: gpu.sm_clock, limit: gpu.sm_clock_max, scale: 0.97, while: {above: gpu.utilization, limit: 50}}]}}
  says_several: "{count} GPUs of {node} are limited to {value} of their default {expected}"
  proven_by: [slowdown]
  says: "{device} is limited to {value} of its default {expected}"
  fix: Restore the limit with `nvidia-smi -pl` on {node}, or set `expected` if it is meant.
  check: Ask whether the site caps its GPUs on purpose.
  false_positives: ["A site that caps every GPU, seen from one node without its server."]
  tests:
    - {readings: {gpu.power_limit: [400]}, expected: {gpu.power_limit: 700}, origin: default, expect: fires}
    - {readings: {gpu.power_limit: [400]}, expected: {gpu.power_limit: 400}, expect: silent}
    - {readings: {gpu.power_limit: [400]}, expect: unknown}
