- id: power-brake
  title: A power brake
  on: gpu
  when: {any: [{lasted: {above: gpu.power_brake, limit: 0}, at_least: 10s}, {above: gpu.braked_share, limit: 20}]}
  role: fault
  slows: {gpus: spin}
  shows: [gpu.sm_clock]
  drain: true
  says_several: the chassis of {node} holds the power brake on {count} GPUs
  says: the chassis holds the power brake on {device}
  fix: Check the power supplies and power cables of {node}, and its BMC's event log.
  check: Read `nvidia-smi -q -d PERFORMANCE` on {node}.
  false_positives: [A power cap that the site has set in the BMC.]
  tests:
    - {readings: {gpu.power_brake: [1]}, expect: fires}
    - {readings: {gpu.power_brake: [0, 1, 0], gpu.braked_share: [4]}, expect: silent}
    - {readings: {}, expect: unknown}
