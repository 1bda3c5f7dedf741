- id: host-memory-failed
  title: An uncorrectable error in host memory
  on: node
  when: {any: [{event: kernel.memory_error, where: {severity: [uncorrected]}}, {rose: host.memory_uncorrected}]}
  tag: host-memory
  role: fault
  effect: kills
  causes:
    - {tag: crash, scope: job, within: 10m}
    - {tag: killed, scope: job, within: 10m}
    - {tag: node-down, scope: job, within: 1h}
    - {tag: some-node-down, scope: job, within: 1h}
    - {tag: machine-check, scope: node, within: 5m, lead: 1m}
    - {tag: bmc-error, scope: node, within: 5m, lead: 1m}
    - {tag: panic, scope: node, within: 5m}
  drain: true
  transient: true
  kills_within: 45m
  layer: host
  owner: provider
  says: "{node} had an uncorrectable memory error"
  fix: Replace the DIMM that the kernel or the BMC's event log names.
  check: Read the BMC's event log of {node}.
  false_positives: ["An error that an admin injected as a test, or one in memory that the job did not use."]
  tests:
    - {events: [{event: kernel.memory_error, severity: uncorrected}], expect: fires}
    - {readings: {host.memory_uncorrected: [0, 1]}, expect: fires}
    - {events: [{event: kernel.memory_error, severity: corrected}], readings: {host.memory_uncorrected: [5, 5]}, expect: silent}
    - {expect: unknown}

- id: host-memory-corrected
  title: Corrected errors in host memory
  on: node
  when: {event: kernel.memory_error, where: {severity: [corrected]}}
  tag: host-memory-corrected
  role: echo
  effect: warns
  layer: host
  owner: provider
  says: "{node} corrected memory or processor errors; they harm no job"
  fix: Replace the DIMM if the count keeps rising.
  check: Watch the EDAC counters.
  false_positives: [A single corrected error means nothing.]
  tests:
    - {events: [{event: kernel.memory_error, severity: corrected}], expect: fires}
    - {events: [{event: kernel.memory_error, severity: uncorrected}], expect: silent}
    - {expect: unknown}

- id: machine-check
  title: A fatal machine check
  on: node
  when: {event: kernel.machine_check}
  tag: machine-check
  role: fault
  effect: kills
  causes:
    - {tag: crash, scope: job, within: 10m}
    - {tag: killed, scope: job, within: 10m}
    - {tag: node-down, scope: job, within: 1h}
    - {tag: some-node-down, scope: job, within: 1h}
    - {tag: panic, scope: node, within: 5m}
  drain: true
  layer: host
  owner: provider
  says: "{node} had a fatal hardware error"
  fix: Read the BMC's event log of {node}, and replace the processor or DIMM that it names.
  check: Read the BMC's event log of {node}.
  false_positives: ["A fault of the firmware, or an error that an admin injected as a test."]
  tests:
    - {events: [{event: kernel.machine_check}], expect: fires}
    - {events: [{event: kernel.memory_error, severity: corrected}], expect: silent}
    - {expect: unknown}

- id: kernel-panic
  title: A kernel panic
  on: node
  when: {event: kernel.panic}
  tag: panic
  role: fault
  effect: kills
  causes:
    - {tag: crash, scope: job, within: 10m}
    - {tag: killed, scope: job, within: 10m}
    - {tag: node-down, scope: job, within: 1h}
    - {tag: some-node-down, scope: job, within: 1h}
  drain: true
  layer: host
  owner: provider
  says: the kernel of {node} panicked
  fix: Read the lines before the panic, and update the module that they name.
  check: Read the console log of {node}.
  false_positives: ["A panic that an admin asked for, to get a dump."]
  tests:
    - {events: [{event: kernel.panic}], expect: fires}
    - {events: [{event: kernel.lockup}], expect: silent}
    - {expect: unknown}

- id: kernel-stall
  title: A task stuck in the kernel
  on: node
  when: {event: kernel.lockup}
  tag: lockup
  role: echo
  effect: warns
  wear: false
  layer: host
  owner: provider
  says: a task on {node} was stuck in the kernel
  fix: "Read the call trace that follows the message: it names the driver or file system."
  check: Read the call trace that follows the message.
  false_positives: [Heavy writing to a slow file system.]
  tests:
    - {events: [{event: kernel.lockup}], expect: fires}
    - {events: [{event: kernel.panic}], expect: silent}
    - {expect: unknown}

- id: oom-killed
  title: Running out of host memory
  on: memory
  when:
    any:
      - {event: kernel.oom_kill, where: {scope: [cgroup]}}
      - {event: kernel.oom_kill, where: {scope: [node]}, says: "{node} ran out of memory, and the kernel killed a process"}
  tag: oom-kill
  role: fault
  effect: kills
  causes:
    - {tag: killed, scope: job, within: 5m}
  proven_by: [killed]
  explains_states: [FAILED, OUT_OF_MEMORY]
  kills_within: 35m
  layer: workload
  owner: tenant
  says: the kernel of {node} killed a process for going over its memory limit
  fix: Ask for more with `--mem`, or use less, say with fewer data-loader workers.
  check: Compare MaxRSS in `sacct` with the memory that the job asked for.
  false_positives: ["Where jobs share the node, the process may have been another's."]
  tests:
    - {events: [{event: kernel.oom_kill, scope: cgroup}], expect: fires}
    - {events: [{event: kernel.memory_error, severity: corrected}], expect: silent}
    - {expect: unknown}
