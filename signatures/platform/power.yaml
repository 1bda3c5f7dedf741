- id: gpu-power-missing
  title: A GPU without its auxiliary power
  on: gpu
  when: {event: kernel.xid, where: {code: [54]}}
  tag: gpu-power
  role: fault
  effect: kills
  causes: [{tag: gpu-lost, scope: part, within: 5m}, {tag: application-xid, scope: job, within: 35m}]
  layer: platform
  owner: provider
  drain: true
  says: "{device} has no auxiliary power (Xid 54)"
  fix: Check the power cables of {device}.
  check: Look at the power cables of {device}, and see whether the job had it.
  false_positives: [None known.]
  tests:
    - {events: [{event: kernel.xid, code: 54}], expect: fires}
    - {events: [{event: kernel.xid, code: 162}], expect: silent}
    - {expect: unknown}
