# What the driver itself asks for, in Xid 154 or through NVML. A reset at once is `gpu-reset-required`.
- defaults:
    check: Read "GPU Recovery Action" in `nvidia-smi -q` on {node}.

- id: driver-wants-reboot
  title: A driver that needs a reboot
  on: node
  when:
    any:
      - {event: kernel.uvm_fatal, says: "the NVIDIA driver on {node} had a fatal error in unified memory, and needs a reboot"}
      - {event: kernel.xid, where: {kind: [reboot]}}
  tag: reset-wanted
  role: fault
  # One lost GPU sets it off too, and jobs on the others go on.
  kills: {transient: true, needs_proof: true, fatal_within: 35m}
  causes:
    - {tag: any-gpu-error, lead: 1m}
    - {tag: reset-wanted, within: 1d, lead: 30s}
    - {tag: reset-later, within: 1d, lead: 1d}
    - {tag: unplaced-xid, lead: 5m}
    - {tag: other-xid, scope: node, within: 5m}
  proven_by: [application-xid, gpu-program, gpu-symptom, cuda-unknown]
  drain: true
  says: the NVIDIA driver on {node} cannot recover without a reboot (Xid {code})
  fix: Save `nvidia-bug-report.sh`, then reboot {node}. If it returns, update the driver.
  false_positives: ["A node that has been rebooted since."]
  tests:
    - {events: [{event: kernel.xid, code: 154, recovery: 2}], expect: fires}
    - {events: [{event: kernel.uvm_fatal}], expect: fires}
    - {events: [{event: kernel.xid, code: 154, recovery: 1}], expect: silent}
    - {expect: unknown}

- id: gpu-drain-and-reset
  title: A GPU that needs a reset once it is idle
  on: gpu
  when:
    any:
      - {above: gpu.drain_required, limit: 0}
      - {event: kernel.xid, where: {kind: [drain-and-reset]}}
  tag: reset-later
  role: fault
  # Work that the fault did not touch may finish.
  kills: {transient: true, needs_proof: true, fatal_within: 5m}
  causes:
    - {tag: any-cuda-error, within: 5m, lead: 1m}
    - {tag: contained-error, scope: part, within: 5m, lead: 1m}
    - other-xid
  proven_by: [gpu-symptom, cuda-unknown]
  says_several: "the driver says that {count} GPUs of {node} must be reset once their work has ended"
  drain: true
  says: the driver says that {device} must be reset once its work has ended
  fix: Let the jobs on {node} finish, then reset {device}. The kernel log tells what led to it.
  false_positives: ["A memory repair that only awaits the reset, on a sound GPU."]
  tests:
    - {readings: {gpu.drain_required: [0, 1]}, expect: fires}
    - {events: [{event: kernel.xid, code: 154, recovery: 4}], expect: fires}
    - {readings: {gpu.drain_required: [0]}, events: [{event: kernel.xid, code: 154, recovery: 3}], expect: silent}
    - {expect: unknown}

- id: gpu-recovery-advised
  title: A GPU whose traffic with its peers must be recovered
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {kind: [recovery-advised]}, says: "the driver says of {device} that {meaning} (Xid {code})"}
      - {above: gpu.recovery_advised, limit: 0}
  tag: other-xid
  role: warning
  wear: false
  says: the driver asks that traffic between {device} and its peers be stopped, or their IMEX domain recovered
  fix: End the programs that share memory with {device}, and restart nvidia-imex if it runs. Then read the advice again.
  false_positives: [It clears by itself when those programs end.]
  tests:
    - {readings: {gpu.recovery_advised: [1]}, expect: fires}
    - {events: [{event: kernel.xid, code: 154, recovery: 5}], expect: fires}
    - {readings: {gpu.recovery_advised: [0]}, events: [], expect: silent}
    - {expect: unknown}
