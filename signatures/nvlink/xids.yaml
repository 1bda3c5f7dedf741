- id: nvlink-fatal
  title: A fatal NVLink error
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {code: [74, 144, 145, 146, 147, 148, 149, 150], severity: [Fatal]}}
      - {event: kernel.xid, where: {code: [136]}}
  tag: nvlink-xid
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
    - {tag: sxid, scope: node, within: 5m}
    - {tag: nvlink-doubt, scope: node, within: 5m}
    - {tag: nvlink-down, scope: node, within: 5m}
    - {tag: other-xid, scope: node, within: 5m}
    - {tag: reset-wanted, scope: node, within: 35m}
  drain: true
  says_lifted: "{count} GPUs of {node} had fatal NVLink errors (Xid {code}); no single one is proven bad"
  layer: nvlink
  owner: provider
  says: "{device} had a fatal NVLink error (Xid {code}); the link or its other end may be what failed"
  fix: Reset the GPUs of {node}. If it returns on the same link, reseat both ends, then replace the board.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  false_positives: [The GPU at the other end was lost or reset.]
  tests:
    - {events: [{event: kernel.xid, code: 149, severity: Fatal}], expect: fires}
    - {events: [{event: kernel.xid, code: 145, severity: Nonfatal}], expect: silent}
    - {expect: unknown}

- id: xid-nvlink
  title: An NVLink error
  on: gpu
  when: {event: kernel.xid, where: {code: [74, 155]}, besides: {severity: [Fatal, Nonfatal]}}
  tag: nvlink-doubt
  role: suspicion
  effect: kills
  causes:
    - {tag: gpu-symptom, scope: job, within: 5m}
  proven_by: [gpu-symptom]
  drain: true
  layer: nvlink
  owner: provider
  says: "{device} logged an NVLink error (Xid {code}); either end of the link can be at fault"
  fix: Reset the GPUs of {node}. If it returns on the same link, reseat both ends.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  false_positives: [The GPU at the other end was lost or reset.]
  tests:
    - {events: [{event: kernel.xid, code: 74}], expect: fires}
    - {events: [{event: kernel.xid, code: 74, severity: Nonfatal}], expect: silent}
    - {expect: unknown}

- id: sxid-fatal
  title: A fatal NVSwitch error
  on: nvswitch
  when:
    any:
      - {event: kernel.sxid, where: {severity: [Fatal]}}
      - event: kernel.sxid
        where:
          code: [10003, 12020, 22003, 22011, 23001, 23002, 23003, 23004, 23005, 23006, 23007, 23008, 23009, 23010, 23011,
                 23012, 23013, 23014, 23015, 23016, 23017]
  tag: sxid
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
    - {tag: nvlink-doubt, scope: node, within: 5m}
    - {tag: nvlink-down, scope: node, within: 5m}
    - {tag: other-xid, scope: node, within: 5m}
    - {tag: fabric-manager, scope: node, within: 35m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, collective-timeout]
  says_lifted: "{count} NVSwitches of {node} had fatal errors (SXid {code})"
  layer: nvlink
  owner: provider
  says: "{device} had a fatal error (SXid {code})"
  fix: Reset all the GPUs and NVSwitches of {node}, or reboot it. If it returns, have the GPU board examined.
  check: Read Fabric Manager's log on {node}.
  false_positives: ["A GPU that fell off the bus, or was reset, takes its links down."]
  tests:
    - {events: [{event: kernel.sxid, code: 20034, severity: Fatal}], expect: fires}
    - {events: [{event: kernel.sxid, code: 12028, severity: Non-fatal}], expect: silent}
    - {expect: unknown}

- id: sxid-minor
  title: An NVSwitch error that is not fatal
  on: nvswitch
  when:
    any:
      - {event: kernel.sxid, where: {code: [10004]}, says: "{device} ran too hot (SXid 10004)"}
      - {event: kernel.sxid, where: {severity: [Non-fatal]}}
  tag: other-xid
  role: echo
  effect: warns
  layer: nvlink
  owner: provider
  says: "{device} logged a non-fatal error (SXid {code})"
  fix: None, unless it keeps returning.
  check: See whether it returns.
  false_positives: [Most follow a job that was killed.]
  tests:
    - {events: [{event: kernel.sxid, code: 12028, severity: Non-fatal}], expect: fires}
    - {events: [{event: kernel.sxid, code: 20034, severity: Fatal}], expect: silent}
    - {expect: unknown}

- id: fabric-manager-failed
  title: A Fabric Manager that failed
  on: node
  when: {event: service.fabric_manager_failed}
  tag: fabric-manager
  role: fault
  effect: kills
  causes:
    - {tag: gpu-symptom, scope: job, within: 30d}
    - {tag: cuda-unknown, scope: job, within: 30d}
  drain: true
  layer: driver
  owner: provider
  says: Fabric Manager failed on {node}, so CUDA cannot start there
  fix: Install the Fabric Manager of exactly the driver's version on {node}, and start nvidia-fabricmanager.
  check: Run `systemctl status nvidia-fabricmanager` on {node}.
  false_positives: ["A node with no NVSwitch, on which the service should not be enabled."]
  tests:
    - {events: [{event: service.fabric_manager_failed}], expect: fires}
    - {events: [{event: service.fabric_manager_started}], expect: silent}
    - {expect: unknown}
