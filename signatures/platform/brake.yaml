- id: power-brake
  title: A power brake
  on: gpu
  when: {lasted: {above: gpu.power_brake, limit: 0}, at_least: 10s}
  tag: power-brake
  role: fault
  effect: slows
  shows: [gpu.sm_clock]
  drain: true
  lifts_to: node
  says_lifted: the chassis of {node} holds the power brake on {count} GPUs
  layer: platform
  owner: provider
  says: the chassis holds the power brake on {device}
  fix: Check the power supplies and power cables of {node}, and its BMC's event log.
  check: Read `nvidia-smi -q -d PERFORMANCE` on {node}.
  tests:
    - {readings: {gpu.power_brake: [1]}, expect: fires}
    - {readings: {gpu.power_brake: [0, 1, 0]}, expect: silent}
    - {readings: {}, expect: unknown}
