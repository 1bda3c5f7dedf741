- id: xid-fatal
  title: A fatal GPU driver or firmware error
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {code: [119]}, says: "{device}'s GSP firmware stopped answering (Xid 119)"}
      - {event: kernel.xid, where: {code: [120]}, says: "{device}'s GSP firmware crashed (Xid 120)"}
      - {event: kernel.xid, where: {code: [46, 158]}, says: "{device} timed out (Xid {code})"}
      - {event: kernel.xid, where: {code: [62]}, says: "{device}'s power microcontroller halted (Xid 62)"}
      - {event: kernel.xid, where: {code: [143]}, says: "{device} failed to initialize (Xid 143)"}
      - {event: kernel.xid, where: {code: [156]}, says: "{device} retired a faulty resource, and needs a reset (Xid 156)"}
      - {event: kernel.xid, where: {code: [110]}, says: "{device} had a security fault (Xid 110)"}
  tag: driver-fault
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
    - {tag: driver-fault, scope: node, within: 35m}
    - {tag: stalled-work, scope: part, within: 35m, lead: 1m}
    - {tag: reset-wanted, scope: node, within: 35m}
    - {tag: other-xid, scope: part, within: 5m}
  layer: driver
  owner: provider
  drain: true
  says: "{device} logged Xid {code}"
  fix: >-
    Reset {device}, or reboot {node}. This does not prove bad hardware: if it returns, update the driver and
    firmware before replacing anything.
  check: Run `harbor check` on {node}, and see whether the job had {device}.
  false_positives: ["A fault of one driver release, on a sound GPU."]
  tests:
    - {events: [{event: kernel.xid, code: 119}], expect: fires}
    - {events: [{event: kernel.xid, code: 158}], expect: fires, says: gpu0 timed out (Xid 158)}
    - {events: [{event: kernel.xid, code: 45}, {event: kernel.xid, code: 154}], expect: silent}
    - {expect: unknown}

- id: driver-hung
  title: A GPU driver that stopped answering
  # Calls queue on one lock, so the GPU that was being asked need not be the one at fault.
  on: driver
  # Freeing a large job's memory can hold that lock for a while too.
  when: {lasted: {above: driver.hung, limit: 0}, at_least: 2m, or_ongoing: true}
  tag: driver-fault
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
  kills_within: 35m
  layer: driver
  owner: provider
  drain: true
  says: the NVIDIA driver on {node} stopped answering
  fix: Save `nvidia-bug-report.sh` if it still runs, then reboot {node}.
  check: See whether `nvidia-smi` returns on {node}.
  false_positives:
    - A machine so short of memory that nothing runs for 20 seconds.
  tests:
    - {readings: {driver.hung: [0, 1]}, expect: fires}
    - {readings: {driver.hung: [0, 1, 1, 1, 0]}, expect: silent} # it answered again
    - {expect: unknown}

- id: gpu-reset-required
  title: A GPU that its driver has given up on
  on: gpu
  when: {above: gpu.reset_required, limit: 0}
  tag: reset-wanted
  role: fault
  effect: kills
  causes: [{tag: other-xid, scope: part, within: 5m}]
  layer: driver
  owner: provider
  drain: true
  says: the driver says that {device} cannot be used until it is reset
  fix: Reset {device}, or reboot {node}. The kernel log tells what led to it.
  check: Read "GPU Recovery Action" in `nvidia-smi -q` on {node}.
  false_positives: ["A fault of the driver, or of an NVLink peer, on a sound GPU."]
  tests:
    - {readings: {gpu.reset_required: [0, 1]}, expect: fires}
    - {readings: {gpu.reset_required: [0, 0]}, expect: silent}
    - {expect: unknown}

- id: xid-stalled-work
  title: Work that stalled on a GPU
  on: gpu
  when: {event: kernel.xid, where: {code: [8, 109]}}
  tag: stalled-work
  role: suspicion
  effect: kills
  causes: [{tag: cuda-unknown, scope: job, within: 35m}]
  kills_within: 35m
  layer: driver
  owner: provider
  says: work on {device} made no progress (Xid {code}), which a program, a driver or a GPU can cause
  fix: Reset {device} if other programs stall on it too.
  check: Run the job on another node. If it stalls there too, the program is the cause.
  false_positives: [A kernel of the program that never ends.]
  tests:
    - {events: [{event: kernel.xid, code: 109}], expect: fires}
    - {events: [{event: kernel.xid, code: 31}], expect: silent}
    - {expect: unknown}

- id: xid-other
  title: An Xid that Harbor does not diagnose
  on: gpu
  # 45 is clean-up after anything, even a cancelled job. The rest have signatures of their own.
  when:
    event: kernel.xid
    besides:
      code: [45, 8, 11, 13, 25, 31, 32, 39, 40, 41, 43, 46, 48, 54, 60, 61, 62, 64, 68, 69, 70, 71, 72, 74, 75, 76, 77, 79,
             80, 82, 83, 84, 85, 86, 88, 89, 92, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 109, 110, 119, 120,
             126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 139, 140, 143, 155, 156, 157, 158, 161, 171, 172]
      severity: [Fatal]
  tag: other-xid
  role: echo
  effect: warns
  wear: false
  layer: driver
  owner: provider
  says: "{device} logged Xid {code}"
  fix: Look up Xid {code} in NVIDIA's Xid catalog.
  check: Look up Xid {code} in NVIDIA's Xid catalog.
  false_positives: ["Many codes are harmless, or follow another."]
  tests:
    - {events: [{event: kernel.xid, code: 175}], expect: fires, says: gpu0 logged Xid 175}
    - {events: [{event: kernel.xid, code: 45}, {event: kernel.xid, code: 79}], expect: silent}
    - {expect: unknown}
