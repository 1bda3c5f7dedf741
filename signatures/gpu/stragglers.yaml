- id: gpu-clock-low
  title: A GPU at a lower clock than the job's others
  on: gpu
  tune: {percent_of_peers: 75}
  # Sound GPUs at their power cap differ by a tenth or so, so a small gap counts only where a setting makes it.
  when:
    any:
      - {lasted: {below: gpu.clock_share, limit: $percent_of_peers}, at_least: 1m}
      - all:
          - {lasted: {below: gpu.clock_share, limit: 97}, at_least: 1m}
          - {lasted: {above: gpu.clock_set, limit: 0}, at_least: 1m}
  # The GPU that does the most work reaches its power cap first, and is sound.
  unless: {lasted: {above: gpu.power_share, limit: 130}, at_least: 1m}
  shows: [gpu.sm_clock, gpu.temperature]
  tag: straggler
  role: suspect
  slows: {only: true}
  proven_by: [slowdown]
  says_several: "{count} GPUs of {node} run at {value} of the clock of the job's others, with no heat or power limit to blame"
  says: "{device} runs at {value} of the clock of the job's other GPUs, with no heat or power limit to blame"
  fix: Unlock its clocks with `nvidia-smi -rgc` and `-rac` on {node}; if they stay low, reset it.
  check: Read `nvidia-smi -q -d CLOCK,PERFORMANCE` on {node} under load.
  false_positives: ["A job that sets its own clocks, or that spans different models."]
  tests:
    - {readings: {gpu.clock_share: [50], gpu.power_share: [80]}, expect: fires}
    - {readings: {gpu.clock_share: [88], gpu.clock_set: [1]}, expect: fires}
    - {readings: {gpu.clock_share: [88], gpu.clock_set: [0]}, expect: silent}
    - {readings: {gpu.clock_share: [100], gpu.clock_set: [1]}, expect: silent} # the site sets them all
    - {readings: {gpu.clock_share: [70], gpu.power_share: [190]}, expect: silent}
    - {expect: unknown}

- id: gpu-straggler
  title: A GPU that the job's others wait for
  on: gpu
  tune: {percent_of_peers: 130}
  when: {lasted: {above: gpu.power_share, limit: $percent_of_peers}, at_least: 2m}
  tag: straggler
  role: suspect
  slows: {only: true}
  says_several: "{count} GPUs of {node} keep working while the job's others wait"
  says: "{device} keeps working, at {value} of the power of the job's other GPUs, while they wait"
  fix: If the job is slow only with {node}, run `dcgmi diag -r 3` there. If not, balance the work among its ranks.
  check: Run the job without {node}. If it is still slow, one of its ranks has more work than the rest.
  false_positives: [A rank with more work than the others.]
  tests:
    - {readings: {gpu.power_share: [170]}, expect: fires}
    - {readings: {gpu.power_share: [106]}, expect: silent}
    - {expect: unknown}
