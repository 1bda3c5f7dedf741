- defaults: {on: node}

- id: host-memory-wearing
  title: Corrected host memory errors that accumulate
  tune: {in_a_day: 50, in_two_weeks: 20}
  when:
    any:
      - {trend: host.memory_corrected, by_at_least: $in_a_day, within: 1d}
      - {trend: host.memory_corrected, by_at_least: $in_two_weeks, within: 14d, on_days: 3}
  tag: host-memory-corrected
  role: warning
  says: "{node} has lately corrected {rise} memory errors; they harm no job"
  fix: Find the DIMM with `ras-mc-ctl --error-count` on {node}, and replace it at the next maintenance.
  check: Read the EDAC counters of {node}.
  false_positives: ["One weak page, which the kernel will take out of use."]
  tests:
    - {daily: {host.memory_corrected: [0, 300]}, expect: fires}
    - {daily: {host.memory_corrected: [300, 302]}, expect: silent}
    - {expect: unknown}

- id: cpu-throttled
  title: A processor slowed by heat or power
  tune: {percent_of_time: 20}
  when: {lasted: {above: host.throttled_share, limit: $percent_of_time}, at_least: 1m}
  shows: [host.package_throttles]
  role: fault
  slows: {gpus: null}
  drain: true
  says: a processor of {node} was throttled {value} of the time
  fix: Check the fans of {node}, and the heat sinks of its processors.
  check: Read `ipmitool sdr type Temperature` on {node} under load.
  false_positives: [A hot room.]
  tests:
    - {readings: {host.throttled_share: [70]}, expect: fires}
    - {readings: {host.throttled_share: [0.3], host.package_throttles: [30, 36]}, expect: silent}
    - {expect: unknown}

- id: job-oom-killed
  title: Running out of host memory
  when:
    any:
      - {event: kernel.job_oom_kill, where: {scope: [cgroup]}}
      - event: kernel.job_oom_kill
        says: "{node} ran out of memory, and the kernel killed a process of this job"
  tag: oom-kill
  role: fault
  kills: {within: 35m, states: [FAILED, OUT_OF_MEMORY]}
  causes: [{tag: killed, within: 5m}]
  layer: workload
  says: the kernel of {node} killed a process of this job for going over its memory limit
  fix: Ask for more with `--mem`, or use less, say with fewer data-loader workers.
  check: Compare MaxRSS in `sacct` with the memory that the job asked for.
  false_positives: ["Where the whole node ran out, another job may have used the memory."]
  tests:
    - {events: [{event: kernel.job_oom_kill, scope: cgroup}], expect: fires}
    - {events: [{event: kernel.oom_kill, scope: cgroup}], expect: silent}
    - {expect: unknown}

- id: clock-off
  title: A clock that is off
  when: {any: [{above: host.clock_offset, limit: 10}, {below: host.clock_offset, limit: -10}]}
  tag: clock
  role: warning
  wear: false
  says: the clock of {node} differs from the server's by {value}
  fix: Repair the time service of {node}. At five minutes MUNGE refuses it, and so does Slurm.
  check: Run `chronyc tracking` on {node} and on the server.
  false_positives: [The server's clock is the one that is off.]
  tests:
    - {readings: {host.clock_offset: [-90]}, expect: fires}
    - {readings: {host.clock_offset: [-0.2]}, expect: silent}
    - {expect: unknown}
