- defaults: {on: node}

- id: neighbour-takes-cpus
  title: CPU pressure from a neighbour job
  tune: &cpu {percent_of_time: 25}
  when:
    all:
      - &shared {event: job.neighbours}
      - &cpu_pressure
        lasted:
          above: host.cpu_pressure
          limit: $percent_of_time
          while: &waiting
            any:
              - {below: job.gpu_utilization, limit: 92}
              - {below: job.gpu_utilization, limit: expected, scale: 0.97} # of what it was at the full speed
        at_least: 1m
  shows: [job.gpu_utilization]
  tag: cpu-pressure
  role: suspect
  slows: true
  proven_by: [slowdown]
  hardware: false
  says: tasks on {node}, which the job shares with {neighbours} other job(s), wait for a CPU {value} of the time
  fix: Set `ConstrainCores=yes` in cgroup.conf, with `TaskPlugin=task/cgroup`. Meanwhile the job can ask for `--exclusive`.
  check: Run `top` on {node}, and see whose processes take the CPUs.
  false_positives: [A neighbour that crowds only its own CPUs.]
  tests:
    - {events: [{event: job.neighbours}], readings: {host.cpu_pressure: [70], job.gpu_utilization: [60]}, expect: fires}
    - {events: [], readings: {host.cpu_pressure: [70], job.gpu_utilization: [60]}, expect: silent}
    - {events: [{event: job.neighbours}], expect: unknown}

- id: cpus-crowded
  title: More work than the job's CPUs can do
  tune: *cpu
  when: *cpu_pressure
  unless: *shared
  shows: [job.gpu_utilization]
  tag: cpu-pressure
  role: suspect
  slows: true
  proven_by: [slowdown]
  layer: workload
  says: the job's tasks on {node} wait for a CPU {value} of the time, and its GPUs wait for them
  fix: Ask for more with `--cpus-per-task`, or start fewer workers and threads (OMP_NUM_THREADS).
  check: Run `top` on {node}.
  false_positives: [A process outside Slurm that takes the CPUs.]
  tests:
    - {events: [], readings: {host.cpu_pressure: [70], job.gpu_utilization: [60]}, expect: fires}
    - {events: [], readings: {host.cpu_pressure: [3], job.gpu_utilization: [60]}, expect: silent}
    - {expect: unknown}

- id: neighbour-takes-memory
  title: Memory pressure from a neighbour job
  tune: &memory {percent_of_time: 10}
  when:
    all:
      - *shared
      - &memory_pressure
        lasted: {above: host.memory_pressure, limit: $percent_of_time, while: *waiting}
        at_least: 1m
  shows: [job.gpu_utilization]
  tag: memory-pressure
  role: suspect
  slows: true
  causes: [cpu-pressure]
  proven_by: [slowdown]
  hardware: false
  says: tasks on {node}, which the job shares with {neighbours} other job(s), wait for memory {value} of the time
  fix: Set `ConstrainRAMSpace=yes` in cgroup.conf. Meanwhile the job can ask for `--exclusive`.
  check: Run `top` on {node}, and see whose processes take the memory.
  false_positives: [A job that presses against its own limit.]
  tests:
    - {events: [{event: job.neighbours}], readings: {host.memory_pressure: [30], job.gpu_utilization: [60]}, expect: fires}
    - {events: [{event: job.neighbours}], readings: {host.memory_pressure: [1], job.gpu_utilization: [60]}, expect: silent}
    - {expect: unknown}

- id: memory-crowded
  title: Too little host memory
  tune: *memory
  when: *memory_pressure
  unless: *shared
  shows: [job.gpu_utilization]
  tag: memory-pressure
  role: suspect
  slows: true
  causes: [cpu-pressure]
  proven_by: [slowdown]
  layer: workload
  says: the job's tasks on {node} wait for memory {value} of the time, and its GPUs wait for them
  fix: Ask for more with `--mem`, or prefetch less.
  check: Compare MaxRSS in `sstat` with the memory that the job asked for.
  false_positives: [A process outside Slurm that takes the memory.]
  tests:
    - {events: [], readings: {host.memory_pressure: [30], job.gpu_utilization: [60]}, expect: fires}
    - {events: [], readings: {host.memory_pressure: [1], job.gpu_utilization: [60]}, expect: silent}
    - {expect: unknown}
