- id: xid-nvlink
  title: An NVLink error
  on: gpu
  # Either end of the link can be at fault, and one failure is logged on several GPUs.
  when:
    any:
      - {event: kernel.xid, where: {code: [74, 136, 155]}}
      - {event: kernel.xid, where: {code: [144, 145, 146, 147, 148, 149, 150], severity: [Fatal]}}
  tag: nvlink-xid
  role: suspicion
  effect: kills
  layer: nvlink
  owner: provider
  says: "{device} logged an NVLink error (Xid {code}); either end of the link can be at fault"
  fix: Reset the GPUs of {node}. If it returns on the same link, reseat both ends.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  tests:
    - {events: [{event: kernel.xid, code: 74}], expect: fires}
    - {events: [{event: kernel.xid, code: 149, severity: Fatal}], expect: fires}
    - {events: [{event: kernel.xid, code: 145, severity: Nonfatal}], expect: silent}
    - {expect: unknown}
