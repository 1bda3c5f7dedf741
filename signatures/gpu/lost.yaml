- id: gpu-off-the-bus
  title: A GPU that fell off the bus
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {kind: [off-the-bus]}, says: "{device} fell off the bus (Xid 79)"}
      - {event: kernel.gpu_off_bus}
      - {above: gpu.lost, limit: 0, says: "{device} is lost: the machine no longer reaches it"}
  tag: gpu-lost
  role: fault
  causes:
    - any-gpu-error
    - gpu-stopped
    - {tag: nvlink-xid, scope: node, within: 5m, lead: 30s}
    - nvlink-doubt
    - {tag: stalled-work, scope: part, within: 35m, lead: 1m}
    - {tag: nvlink-down, lead: 30s}
    - {tag: nvlink-errors, scope: node, within: 5m, lead: 30s}
    - {tag: gpu-missing, scope: node, within: 1d, lead: 1d}
    - aer
    - {tag: sxid, scope: node, within: 5m, lead: 30s}
    - driver-fault
    - any-reset-request
    - {tag: other-xid, scope: node, within: 5m}
    - unplaced-xid
    - contained-error
  drain: true
  says: "{device} fell off the bus"
  fix: >-
    Power-cycle {node}. If it happens again, reseat {device} and check its power cables, then replace it:
    the GPU, its board, its power and its link all fail this way.
  check: Run `harbor check` on {node}, and see whether the job had {device}.
  false_positives: [A GPU that an administrator removed from the bus without a reboot.]
  tests:
    - {events: [{event: kernel.xid, code: 79}], expect: fires, says: gpu0 fell off the bus (Xid 79)}
    - {events: [{event: kernel.gpu_off_bus}], expect: fires}
    - {readings: {gpu.lost: [0, 1]}, expect: fires}
    - {readings: {gpu.lost: [0, 0]}, events: [{event: kernel.xid, code: 13}], expect: silent}
    - {events: [], expect: unknown}

- id: gpu-missing
  title: A GPU missing from its node
  on: gpu-set
  when:
    any:
      - {off_expected: gpu.count, origin: [configuration, accepted, past]}
      # The same chassis is also sold half full.
      - {off_expected: gpu.count, origin: [peers], while: {above: gpu.count, limit: expected, scale: 0.74}}
      - {above: gpu.short, limit: 0, says: "{node} has {gpu_usable} usable GPUs where Slurm has {gpu_configured}"}
  shows: [gpu.usable, gpu.configured]
  role: fault
  causes: [{tag: any-cuda-error, within: 30d, lead: 1m}, wrong-devices]
  proven_by: [gpu-symptom, wrong-devices]
  drain: true
  says: "{node} shows {value} GPUs where {expected} are expected"
  fix: Compare `lspci -d 10de:` with a like node, power-cycle {node}, and reseat the GPU that is absent.
  check: Compare `lspci -d 10de:` on {node} with a like node.
  false_positives: ["A GPU that was taken out on purpose: `harbor accept` it, and correct `Gres` in slurm.conf."]
  tests:
    - readings: {gpu.short: [1], gpu.usable: [7], gpu.configured: [8]}
      expect: fires
      says: node1 has 7 usable GPUs where Slurm has 8
    - {readings: {gpu.count: [7]}, expected: {gpu.count: 8}, expect: fires, says: node1 shows 7 GPUs where 8 are expected}
    - {readings: {gpu.count: [4]}, expected: {gpu.count: 8}, origin: past, expect: fires}
    - {readings: {gpu.count: [8], gpu.short: [0]}, expected: {gpu.count: 8}, expect: silent}
    - {readings: {gpu.count: [4]}, expected: {gpu.count: 8}, expect: unknown}

- id: gpu-lost-unnamed
  title: A GPU that the driver has lost, and does not name
  on: node
  when: {event: kernel.some_gpu_lost}
  tag: gpu-missing
  role: fault
  kills: {ruled_out: false}
  causes: [any-cuda-error]
  drain: true
  says: the driver on {node} has lost a GPU from the bus
  fix: Find the GPU that `nvidia-smi` cannot reach, power-cycle {node}, and reseat that GPU if it is lost again.
  check: Look for Xid 79 earlier in the kernel log of {node}. It names the GPU.
  false_positives: ["A GPU that was unplugged or detached on purpose."]
  tests:
    - {events: [{event: kernel.some_gpu_lost}], expect: fires}
    - {events: [{event: kernel.gpu_init_failed}], expect: silent}
    - {expect: unknown}

- id: gpu-leftover-process
  title: A process left on a GPU
  on: gpu
  when: {above: gpu.leftover_processes, limit: 0}
  tag: leftover
  role: warning
  wear: false
  says: "{device} is held by {value} process(es) of no running job"
  fix: Find them with `nvidia-smi` on {node}, and end them. With `ProctrackType=proctrack/cgroup`, Slurm does so.
  check: Run `nvidia-smi` on {node}.
  false_positives: ["A service, or an admin's test, that uses the GPU outside Slurm."]
  tests:
    - {readings: {gpu.leftover_processes: [1]}, expect: fires}
    - {readings: {gpu.leftover_processes: [0], gpu.processes: [1]}, expect: silent}
    - {expect: unknown}
