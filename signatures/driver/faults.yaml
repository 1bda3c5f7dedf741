- defaults: {on: gpu}

- id: xid-fatal
  title: A fatal GPU driver or firmware error
  when:
    any:
      - {event: kernel.xid, where: {code: [119]}, says: "{device}'s GSP firmware stopped answering (Xid 119)"}
      - {event: kernel.xid, where: {code: [120]}, says: "{device}'s GSP firmware crashed (Xid 120)"}
      - {event: kernel.xid, where: {kind: [firmware]}, besides: {code: [119, 120]}}
  tag: driver-fault
  role: fault
  causes: [any-gpu-error, driver-fault, any-reset-request, other-xid,
           {tag: stalled-work, scope: part, within: 35m, lead: 1m},
           {tag: unplaced-xid, scope: part, within: 35m, lead: 1m}]
  drain: true
  says: "{device} logged Xid {code}: {meaning}"
  fix: >-
    Reset {device}, or reboot {node}. This does not prove bad hardware: if it returns, update the driver and
    firmware before replacing anything.
  check: Run `harbor check` on {node}, and see whether the job had {device}.
  false_positives: ["A fault of one driver release, on a sound GPU."]
  tests:
    - {events: [{event: kernel.xid, code: 119}], expect: fires}
    - {events: [{event: kernel.xid, code: 158}], expect: fires, says: "gpu0 logged Xid 158: a fatal timeout of the GPU"}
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
  kills: {within: 35m}
  causes: [any-gpu-error]
  drain: true
  says: the NVIDIA driver on {node} stopped answering
  fix: Save `nvidia-bug-report.sh` if it still runs, then reboot {node}.
  check: See whether `nvidia-smi` returns on {node}.
  false_positives: [A machine so short of memory that nothing runs for 20 seconds.]
  tests:
    - {readings: {driver.hung: [0, 1]}, expect: fires}
    - {readings: {driver.hung: [0, 1, 1, 1, 0]}, expect: silent} # it answered again
    - {expect: unknown}

- id: gpu-reset-required
  title: A GPU that its driver has given up on
  when:
    any:
      - {above: gpu.reset_required, limit: 0}
      - {event: kernel.xid, where: {kind: [reset]}, says: "the driver says that {device} cannot be used until it is reset (Xid {code})"}
  tag: reset-wanted
  role: fault
  causes:
    - {tag: any-gpu-error, lead: 1m}
    - {tag: reset-later, scope: part, within: 1d, lead: 1d}
    - {tag: unplaced-xid, scope: part, within: 5m, lead: 5m}
    - other-xid
  says_several: "the driver says that {count} GPUs of {node} cannot be used until they are reset; no single one is proven bad"
  drain: true
  says: the driver says that {device} cannot be used until it is reset
  fix: Reset {device}, or reboot {node}. The kernel log tells what led to it.
  check: Read "GPU Recovery Action" in `nvidia-smi -q` on {node}.
  false_positives: ["A fault of the driver, or of an NVLink peer, on a sound GPU."]
  tests:
    - {readings: {gpu.reset_required: [0, 1]}, expect: fires}
    - {events: [{event: kernel.xid, code: 154, recovery: 1}], expect: fires}
    - {readings: {gpu.reset_required: [0, 0]}, events: [{event: kernel.xid, code: 154, recovery: 0}], expect: silent}
    - {expect: unknown}

- id: xid-stalled-work
  title: Work that stalled on a GPU
  when: {event: kernel.xid, where: {kind: [stalled]}}
  tag: stalled-work
  role: suspect
  kills: {within: 35m}
  causes: [cuda-unknown]
  says: work on {device} made no progress (Xid {code}), which a program, a driver or a GPU can cause
  fix: Reset {device} if other programs stall on it too.
  check: Run the job on another node. If it stalls there too, the program is the cause.
  false_positives: [A kernel of the program that never ends.]
  tests:
    - {events: [{event: kernel.xid, code: 8}], expect: fires}
    - {events: [{event: kernel.xid, code: 31}], expect: silent}
    - {expect: unknown}

- id: xid-switch-timeout
  title: A GPU that could not switch between programs
  when: {event: kernel.xid, where: {kind: [switch-timeout]}}
  tag: stalled-work
  role: fault
  causes:
    - cuda-unknown
    - {tag: reset-wanted, scope: part, within: 35m}
    - {tag: reset-later, scope: part, within: 35m}
    - other-xid
  drain: true
  says: "a context switch timed out on {device} (Xid {code}), after which it must be reset"
  fix: >-
    Reset {device} before the next job gets it. This does not prove bad hardware: if it follows one program from node
    to node, report that program and the driver's version to NVIDIA.
  check: Run the job on another node, and see whether the job had {device}.
  false_positives: ["A program, or a fault of one driver release, can bring it about on a sound GPU."]
  tests:
    - {events: [{event: kernel.xid, code: 109}], expect: fires}
    - {events: [{event: kernel.xid, code: 8}], expect: silent}
    - {expect: unknown}

- id: xid-unplaced
  title: An Xid that Harbor cannot place
  when: {event: kernel.xid, where: {kind: [unplaced]}}
  tag: unplaced-xid
  role: suspect
  kills: {within: 35m}
  # What a program meets just after it may be no fault of the program.
  causes:
    - {tag: application-xid, scope: node, within: 5m}
    - {tag: gpu-program, within: 5m}
    - {tag: cuda-unknown, within: 5m}
  says: "{device} logged Xid {code}: {meaning}"
  fix: Look up Xid {code} in NVIDIA's Xid catalog, and send NVIDIA the output of `nvidia-bug-report.sh` if it returns.
  check: Read "GPU Recovery Action" in `nvidia-smi -q` on {node}, and run `dcgmi diag -r 2` there.
  false_positives: ["A code that a newer driver logs, and that does no harm."]
  tests:
    - {events: [{event: kernel.xid, code: 167}], expect: fires, says: "gpu0 logged Xid 167: a fatal PCIe timeout"}
    - {events: [{event: kernel.xid, code: 199}], expect: fires}
    - {events: [{event: kernel.xid, code: 45, previous: 48}], expect: fires}
    - {events: [{event: kernel.xid, code: 45, previous: 79}, {event: kernel.xid, code: 79}], expect: silent}
    - {events: [{event: kernel.xid, code: 45}, {event: kernel.xid, code: 63}], expect: silent}
    - {expect: unknown}

- id: xid-last-seen
  title: An Xid of unknown age
  when: {above: gpu.last_xid, limit: 0}
  tag: unplaced-xid
  role: suspect
  layer: gpu
  says: "the last Xid that DCGM saw on {device} is {value}; it does not say when"
  fix: Find Xid {value} in the kernel log of {node}.
  check: Pass the kernel log of {node} to `harbor explain`, or run `harbor check` there.
  false_positives: ["DCGM goes on showing an Xid after the GPU has been reset."]
  tests:
    - {readings: {gpu.last_xid: [79]}, expect: fires}
    - {readings: {gpu.last_xid: [0]}, expect: silent}
    - {expect: unknown}

- id: xid-other
  title: An Xid that needs no action
  when: {event: kernel.xid, where: {kind: [notice, nvlink-poison]}}
  tag: other-xid
  role: warning
  wear: false
  says: "{device} logged Xid {code}: {meaning}"
  fix: None, unless it keeps returning. Then report it to NVIDIA.
  check: See whether it returns.
  false_positives: ["Many follow another Xid."]
  tests:
    - {events: [{event: kernel.xid, code: 63}], expect: fires, says: "gpu0 logged Xid 63: a memory row was marked for repair"}
    - {events: [{event: kernel.xid, code: 45}, {event: kernel.xid, code: 79}], expect: silent}
    - {expect: unknown}

- id: peermem-error
  title: An error of the module for GPUDirect RDMA
  on: node
  when: {event: kernel.peermem_error}
  tag: peermem
  role: warning
  wear: false
  says: nvidia-peermem, which lets adapters reach GPU memory, logged an error on {node}
  fix: If jobs fail to register GPU memory with the adapters, update the NVIDIA driver on {node}.
  check: See whether it comes only as jobs end.
  false_positives: [A process that exits while an adapter still has its GPU memory.]
  tests:
    - {events: [{event: kernel.peermem_error}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}
