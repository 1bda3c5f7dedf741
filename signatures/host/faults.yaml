- defaults: {on: node}

- id: host-memory-failed
  title: An uncorrectable error in host memory
  when:
    any:
      - {event: kernel.memory_error, where: {severity: [uncorrected]}, besides: {unit: [unknown]}}
      - {rose: host.memory_uncorrected}
      - event: kernel.memory_error
        where: {severity: [uncorrected], unit: [unknown]}
        says: "{node} had an uncorrected error in its memory or a processor"
  tag: host-memory
  role: fault
  kills: {within: 45m, transient: true}
  causes: [crash, killed, any-node-down, hardware-error, oops, panic,
           {tag: machine-check, scope: node, within: 5m, lead: 1m}, {tag: bmc-error, scope: node, within: 5m, lead: 1m}]
  drain: true
  says: "{node} had an uncorrectable memory error"
  fix: Replace the DIMM or processor that the kernel or the BMC's event log names.
  check: Read the BMC's event log of {node}.
  false_positives: ["An error that an admin injected as a test, or one in memory that the job did not use."]
  tests:
    - {events: [{event: kernel.memory_error, severity: uncorrected}], expect: fires}
    - {readings: {host.memory_uncorrected: [0, 1]}, expect: fires}
    - {events: [{event: kernel.memory_error, severity: corrected}], readings: {host.memory_uncorrected: [5, 5]}, expect: silent}
    - {expect: unknown}

- id: host-memory-error-storm
  title: Corrected host memory errors, again and again
  tune: {errors: 10}
  when: {event: kernel.memory_error, where: {severity: [corrected]}, times: $errors}
  tag: host-memory-storm
  role: suspect
  slows: {gpus: null}
  causes: [{tag: host-memory-corrected, scope: part, within: 1d, lead: 1d}]
  says: "{node} keeps correcting memory errors; no data is lost, and a DIMM may be failing"
  fix: Replace the DIMM that the quoted line names at the next maintenance.
  check: See whether the EDAC counters of {node} rise for one DIMM alone.
  false_positives: ["One weak page, which the kernel will take out of use."]
  tests:
    - events: [&one {event: kernel.memory_error, severity: corrected}, *one, *one, *one, *one, *one, *one, *one, *one, *one]
      expect: fires
    - {events: [*one, *one], expect: silent}
    - {expect: unknown}

- id: host-memory-corrected
  title: Corrected errors in host memory
  when:
    any:
      - {event: kernel.memory_error, where: {severity: [corrected]}}
      - event: kernel.hardware_error
        where: {severity: [corrected]}
        says: the firmware of {node} reported corrected hardware errors; they harm no job
      - event: kernel.hardware_error
        where: {severity: [deferred]}
        says: "{node} found bad data that nothing had used yet, and marked it"
  role: warning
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
  when: {event: kernel.machine_check}
  role: fault
  causes: [crash, killed, any-node-down, panic, hardware-error, oops]
  drain: true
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
  when: {event: kernel.panic}
  tag: panic
  role: fault
  causes: [crash, killed, any-node-down]
  drain: true
  says: the kernel of {node} panicked
  fix: Read the lines before the panic, and update the module that they name.
  check: Read the console log of {node}.
  false_positives: ["A panic that an admin asked for, to get a dump."]
  tests:
    - {events: [{event: kernel.panic}], expect: fires}
    - {events: [{event: kernel.lockup}], expect: silent}
    - {expect: unknown}

- id: hardware-error-reported
  title: An uncorrected hardware error of unknown effect
  when:
    any:
      - {event: kernel.hardware_error, where: {severity: [uncorrected]}}
      - event: kernel.hardware_error
        where: {severity: [before the boot]}
        says: the firmware of {node} kept the record of an uncorrected hardware error from before this boot
  tag: hardware-error
  role: suspect
  kills: {within: 45m}
  says: "{node} logged an uncorrected hardware error, and went on running"
  fix: Replace the part that the BMC's event log names, if the error returns.
  check: Read the BMC's event log of {node}, and `ras-mc-ctl --errors`.
  false_positives: ["A record left from a reset or a loss of power, which some firmware reports at every boot."]
  tests:
    - {events: [{event: kernel.hardware_error, severity: uncorrected}], expect: fires}
    - {events: [{event: kernel.hardware_error, severity: corrected}], expect: silent}
    - {expect: unknown}

- id: host-overheated
  title: A node that reached its critical temperature
  when: {event: kernel.overheated}
  role: fault
  causes: [killed, any-node-down]
  drain: true
  layer: platform
  says: "{node} reached a critical temperature, at which its kernel shuts it down"
  fix: Check the fans of {node}, and the air or coolant that reaches it.
  check: Read `ipmitool sdr type Temperature` and the BMC's event log of {node}.
  false_positives: [A sensor that gave a false reading.]
  tests:
    - {events: [{event: kernel.overheated}], expect: fires}
    - {events: [{event: kernel.cpu_throttled}], expect: silent}
    - {expect: unknown}

- id: cpu-throttle-logged
  title: A processor that passed its temperature limit
  when: {event: kernel.cpu_throttled}
  role: warning
  wear: false
  says: a processor of {node} passed its temperature limit and slowed down; the log does not tell for how long
  fix: If it lasts, check the fans of {node} and the heat sinks of its processors.
  check: Compare `thermal_throttle/package_throttle_total_time_ms` in sysfs on {node} before and after a job.
  false_positives: [A moment at the limit when a load begins.]
  tests:
    - {events: [{event: kernel.cpu_throttled}], expect: fires}
    - {events: [{event: kernel.overheated}], expect: silent}
    - {expect: unknown}

- id: oom-killed
  title: Running out of host memory
  on: memory
  when:
    any:
      - {event: kernel.oom_kill, where: {scope: [cgroup]}}
      - {event: kernel.oom_kill, where: {scope: [node]}, says: "{node} ran out of memory, and the kernel killed a process"}
      - {event: kernel.oom_kill, where: {scope: [unstated]}, says: "the kernel on {node} killed a process for want of memory"}
  tag: oom-kill
  role: fault
  kills: {within: 35m, states: [FAILED, OUT_OF_MEMORY]}
  causes: [{tag: killed, within: 5m}]
  proven_by: [killed]
  layer: workload
  says: the kernel of {node} killed a process for going over its memory limit
  fix: Ask for more with `--mem`, or use less, say with fewer data-loader workers.
  check: Compare MaxRSS in `sacct` with the memory that the job asked for.
  false_positives: ["Where jobs share the node, the process may have been another's."]
  tests:
    - {events: [{event: kernel.oom_kill, scope: cgroup}], expect: fires}
    - {events: [{event: kernel.memory_error, severity: corrected}], expect: silent}
    - {expect: unknown}
