- id: gpu-power-missing
  title: A GPU without its auxiliary power
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {kind: [power]}}
      - {event: kernel.gpu_unpowered, says: &cables "the power cables of {device} are not properly attached"}
      - {above: gpu.unpowered, limit: 0, says: *cables}
  tag: gpu-power
  role: fault
  causes:
    - {tag: gpu-lost, scope: part, within: 5m}
    - {tag: driver-fault, scope: part, within: 5m}
    - application-xid
    - any-cuda-error
  drain: true
  says: "{device} has no auxiliary power (Xid 54)"
  fix: Check the power cables of {device}.
  check: Look at the power cables of {device}, and see whether the job had it.
  false_positives: [None known.]
  tests:
    - {events: [{event: kernel.xid, code: 54}], expect: fires}
    - {readings: {gpu.unpowered: [1]}, expect: fires}
    - {readings: {gpu.unpowered: [0]}, events: [{event: kernel.xid, code: 162}], expect: silent}
    - {expect: unknown}
