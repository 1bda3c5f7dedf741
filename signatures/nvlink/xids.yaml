- defaults: {on: gpu}

- id: nvlink-fatal
  title: A fatal NVLink error
  when: {event: kernel.xid, where: {kind: [nvlink-fatal]}}
  tag: nvlink-xid
  role: fault
  causes:
    - any-gpu-error
    - {tag: sxid, scope: node, within: 5m}
    - {tag: nvlink-doubt, scope: node, within: 5m}
    - nvlink-down
    - {tag: other-xid, scope: node, within: 5m}
    - unplaced-xid
    - contained-error
    - any-reset-request
  drain: true
  says_several: "{count} GPUs of {node} had fatal NVLink errors (Xid {code}); no single one is proven bad"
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
  when: {event: kernel.xid, where: {kind: [nvlink-error]}}
  tag: nvlink-doubt
  role: suspect
  causes:
    - {tag: any-cuda-error, within: 5m}
    - {tag: application-xid, scope: node, within: 5m}
    - {tag: gpu-program, within: 5m}
    - contained-error
  proven_by: [gpu-symptom]
  drain: true
  says: "{device} logged an NVLink error (Xid {code}); either end of the link can be at fault"
  fix: Reset the GPUs of {node}. If it returns on the same link, reseat both ends.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  false_positives: [The GPU at the other end was lost or reset.]
  tests:
    - {events: [{event: kernel.xid, code: 74}], expect: fires}
    - {events: [{event: kernel.xid, code: 145, severity: Nonfatal, unit: RLW_REMAP, info: "0x4", status: "0x1"}], expect: fires}
    - {events: [{event: kernel.xid, code: 145, severity: Nonfatal}, {event: kernel.xid, code: 45, previous: 145}], expect: fires}
    - {events: [{event: kernel.xid, code: 74, severity: Nonfatal}], expect: silent}
    - {expect: unknown}

- id: nvlink-poisoned
  title: Data that an NVLink spoiled
  when: {event: kernel.xid, where: {kind: [nvlink-poisoned]}}
  tag: nvlink-doubt
  role: fault
  kills: {within: 35m}
  causes: [{tag: any-gpu-error, lead: 1m}, other-xid]
  says: an NVLink of {device} marked data as bad (Xid {code}), and the program that read it was ended (Xid 94)
  fix: Run the job again; no GPU needs a reset for this alone. If it returns on {device}, report it to NVIDIA.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  false_positives: [An Xid 94 that has another cause in the same minute.]
  tests:
    - events:
        - {event: kernel.xid, code: 146, severity: Nonfatal, unit: TLW_CTRL, info: "0x123", status: "0x2"}
        - {event: kernel.xid, code: 94}
      expect: fires
    - {events: [{event: kernel.xid, code: 146, severity: Nonfatal, unit: TLW_CTRL, info: "0x123", status: "0x2"}], expect: silent}
    - {expect: unknown}

- id: nvlink-stopped
  title: An NVLink that software took down
  when: {event: kernel.xid, where: {kind: [nvlink-stopped]}}
  tag: nvlink-doubt
  role: fault
  causes: [{tag: any-gpu-error, lead: 1m}, nvlink-down, any-reset-request]
  drain: true
  says_several: "software took down NVLinks of {count} GPUs of {node} (Xid {code}), and they must be reset"
  says: software took down an NVLink of {device} (Xid {code}), and it must be reset
  fix: Reset {device}. Then find who disabled the link, or reset the GPU or switch at its other end.
  check: Read Fabric Manager's log on {node}, and see whether the job had {device}.
  false_positives: [Planned work on the NVLink switches.]
  tests:
    - {events: [{event: kernel.xid, code: 155}], expect: fires}
    - {events: [{event: kernel.xid, code: 74}], expect: silent}
    - {expect: unknown}

- id: nvlink-down-by-host
  title: An NVLink that went down through no fault of its own
  when: {event: kernel.xid, where: {kind: [nvlink-host]}}
  tag: nvlink-doubt
  role: suspect
  kills: {within: 35m}
  causes:
    - {tag: application-xid, scope: node, within: 5m}
    - {tag: gpu-program, within: 5m}
    - {tag: any-cuda-error, within: 5m}
  says_several: "NVLinks of {count} GPUs of {node} went down (Xid {code}), for a reason that points at software or the host"
  says: an NVLink of {device} went down (Xid {code}), for a reason that points at software or the host
  fix: Leave the hardware alone. Find what reset or reconfigured {node} or its NVLink partition.
  check: Read the logs of {node} and of the fabric's manager from that time.
  false_positives: [A planned reset or change of partition.]
  tests:
    - events: [{event: kernel.xid, code: 149, severity: Fatal, unit: NETIR_LINK_EVT, info: "0x026001c6", status: "0x0"}]
      expect: fires
    - events: [{event: kernel.xid, code: 149, severity: Fatal, unit: NETIR_LINK_EVT, info: "0x002001c6", status: "0x0"}]
      expect: silent
    - {expect: unknown}

- id: sxid-fatal
  title: A fatal NVSwitch error
  on: nvswitch
  when:
    any:
      - {event: kernel.sxid, where: {severity: [Fatal]}}
      - event: kernel.sxid # always fatal, by the list in leptonai/gpud
        where:
          code: [10003, 12020, 22003, 22011, 23001, 23002, 23003, 23004, 23005, 23006, 23007, 23008, 23009, 23010, 23011,
                 23012, 23013, 23014, 23015, 23016, 23017]
  tag: sxid
  role: fault
  causes:
    - any-gpu-error
    - {tag: nvlink-doubt, scope: node, within: 5m}
    - nvlink-down
    - {tag: other-xid, scope: node, within: 5m}
    - unplaced-xid
    - contained-error
    - {tag: fabric-manager, scope: node, within: 35m}
    - collective-timeout
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, collective-timeout]
  says_several: "{count} NVSwitches of {node} had fatal errors (SXid {code})"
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
      - {event: kernel.sxid, where: {severity: [Non-fatal, Correctable]}}
  tag: other-xid
  role: warning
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
  when:
    any:
      - {event: service.fabric_manager_failed, besides: {told_by: [systemd]}}
      # On a node with no NVSwitch it has nothing to do, and systemd calls that a failure.
      - all:
          - {event: service.fabric_manager_failed, where: {told_by: [systemd]}}
          - not: {event: service.fabric_manager_unneeded}
  tag: fabric-manager
  role: fault
  causes: [{tag: any-cuda-error, within: 30d}, {tag: nvlink-doubt, within: 30d, lead: 5m}]
  drain: true
  layer: driver
  says: Fabric Manager failed on {node}, so CUDA cannot start there
  fix: Install the Fabric Manager of exactly the driver's version on {node}, and start nvidia-fabricmanager.
  check: Run `systemctl status nvidia-fabricmanager` on {node}.
  false_positives: ["A node with no NVSwitch, on which the service should not be enabled."]
  tests:
    - {events: [{event: service.fabric_manager_failed}], expect: fires}
    - {events: [{event: service.fabric_manager_failed, told_by: systemd}], expect: fires}
    - {events: [{event: service.fabric_manager_unneeded}, {event: service.fabric_manager_failed, told_by: systemd}], expect: silent}
    - {events: [{event: service.fabric_manager_started}], expect: silent}
    - {expect: unknown}
