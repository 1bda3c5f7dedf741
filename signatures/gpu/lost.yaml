- id: gpu-off-the-bus
  title: A GPU that fell off the bus
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {code: [79]}, says: "{device} fell off the bus (Xid 79)"}
      - {event: kernel.gpu_off_bus}
      - {above: gpu.lost, limit: 0, says: "{device} is lost: the machine no longer reaches it"}
  tag: gpu-lost
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
    - {tag: nvlink-xid, scope: node, within: 5m, lead: 30s}
    - {tag: aer, scope: node, within: 5m, lead: 1m}
    - {tag: sxid, scope: node, within: 5m, lead: 30s}
    - {tag: driver-fault, scope: node, within: 35m}
    - {tag: reset-wanted, scope: node, within: 35m}
    - {tag: other-xid, scope: node, within: 5m}
  layer: gpu
  owner: provider
  drain: true
  says: "{device} fell off the bus"
  fix: >-
    Power-cycle {node}. If it happens again, reseat {device} and check its power cables, then replace it:
    the GPU, its board, its power and its link all fail this way.
  check: Run `harbor check` on {node}, and see whether the job had {device}.
  false_positives:
    - A GPU that an administrator removed from the bus without a reboot.
  tests:
    - {events: [{event: kernel.xid, code: 79}], expect: fires, says: gpu0 fell off the bus (Xid 79)}
    - {events: [{event: kernel.gpu_off_bus}], expect: fires}
    - {readings: {gpu.lost: [0, 1]}, expect: fires}
    - {readings: {gpu.lost: [0, 0]}, events: [{event: kernel.xid, code: 13}], expect: silent}
    - {events: [], expect: unknown}
