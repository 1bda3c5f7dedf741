- defaults: {on: gpu}

- id: ecc-uncorrectable
  title: An uncorrectable GPU memory error
  when:
    any:
      - {rose: ecc.uncorrectable, says: "{device} had {rise} uncorrectable ECC error(s)"}
      - {rose: ecc.uncorrectable_lifetime, says: "{device} had {rise} uncorrectable ECC error(s)"}
      - {event: kernel.xid, where: {kind: [ecc]}}
      - all: [{event: kernel.xid, where: {kind: [contained]}}, {event: job.ecc}]
        says: "{device} contained an error (Xid 94), which the job was told is an uncorrectable ECC error"
      - {rose: remap.uncorrectable, says: "{device} gave up {rise} memory row(s) to uncorrectable errors"}
  tag: ecc
  role: fault
  causes:
    - any-gpu-error
    - gpu-stopped
    - {tag: reset-wanted, scope: part, within: 1d}
    - {tag: reset-later, scope: part, within: 1d}
    - {tag: driver-fault, scope: part, within: 35m}
    - {tag: stalled-work, scope: part, within: 35m}
    - other-xid
    - {tag: unplaced-xid, scope: part, within: 5m, lead: 1m}
    - contained-error
  drain: true
  says: "{device} had an uncorrectable ECC error (Xid {code})"
  fix: >-
    Reset {device} once {node} is drained, so that the bad memory is retired. If errors return, run NVIDIA's
    field diagnostic.
  check: Read `nvidia-smi -q -d ECC,ROW_REMAPPER` on {node}, and see whether the job had {device}.
  false_positives: [An error that an admin injected as a test.]
  tests:
    - {readings: {ecc.uncorrectable: [0, 2]}, expect: fires, says: gpu0 had 2 uncorrectable ECC error(s)}
    - {readings: {ecc.uncorrectable: [0, 1, 0]}, expect: fires} # a reset erases no rise
    - {readings: {ecc.uncorrectable: [0, 0], ecc.uncorrectable_lifetime: [4, 5]}, expect: fires}
    - {events: [{event: kernel.xid, code: 63}, {event: kernel.xid, code: 94}], expect: fires}
    - {events: [{event: kernel.xid, code: 94}], expect: unknown}
    - readings:
        ecc.uncorrectable: [3, 3]
        ecc.uncorrectable_lifetime: [9, 9]
        ecc.correctable: [0, 500]
        remap.uncorrectable: [2, 2]
      events: [{event: kernel.xid, code: 63}, {event: kernel.xid, code: 92}]
      expect: silent # old damage, and errors that were corrected
    - {readings: {ecc.uncorrectable: [3, 0]}, events: [], expect: unknown}
    - {readings: {ecc.uncorrectable: [null, 4]}, events: [], expect: unknown}

- id: row-remap-failed
  title: A GPU memory repair that failed
  when:
    any:
      - {event: kernel.xid, where: {kind: [remap-failed]}, says: "{device} could not retire a bad memory row (Xid 64)"}
      - {above: remap.failed, limit: 0}
  tag: remap-failed
  role: fault
  kills: {needs_onset: true}
  causes:
    - ecc
    - any-gpu-error
    - gpu-stopped
    - {tag: reset-wanted, scope: part, within: 1d}
    - {tag: reset-later, scope: part, within: 1d}
    - {tag: driver-fault, scope: part, within: 35m}
    - other-xid
    - {tag: unplaced-xid, scope: part, within: 5m, lead: 1m}
    - contained-error
  drain: true
  says: "{device} could not retire a bad memory row"
  fix: Confirm with NVIDIA's field diagnostic, and have {device} replaced (RMA).
  check: Read `nvidia-smi -q -d ROW_REMAPPER` on {node}, and see whether the job had {device}.
  false_positives: [A flag that stands from before the GPU's last repair; the field diagnostic tells.]
  tests:
    - {readings: {remap.failed: [0, 1]}, expect: fires}
    - {events: [{event: kernel.xid, code: 64}], expect: fires}
    - readings: {remap.failed: [0, 0], remap.pending: [1, 1], remap.uncorrectable: [4, 4]}
      events: []
      expect: silent # a repair that is working
    - {events: [], expect: unknown} # MIG hides the flag

- id: memory-unrepairable
  title: GPU memory that cannot be repaired
  when: {above: remap.unrepairable, limit: 0}
  tag: remap-failed
  role: fault
  kills: {needs_onset: true}
  causes: [ecc, {tag: reset-later, scope: part, within: 1d}]
  drain: true
  says: the driver says that {device} has bad memory that it cannot repair
  fix: Confirm with NVIDIA's field diagnostic, and have {device} replaced (RMA).
  check: Read "Unrepairable Memory" in `nvidia-smi -q` on {node}.
  false_positives: [None known.]
  tests:
    - {readings: {remap.unrepairable: [1]}, expect: fires}
    - {readings: {remap.unrepairable: [0], remap.repair_pending: [1]}, expect: silent}
    - {expect: unknown}

- id: xid-contained
  title: An error that a GPU contained in one program
  when: {event: kernel.xid, where: {kind: [contained]}}
  tag: contained-error
  role: suspect
  kills: {within: 35m}
  causes: [{tag: application-xid, scope: part, within: 5m}, cuda-unknown]
  says: "{device} ended a program that read bad data (Xid {code}), from its own memory or from another GPU"
  fix: Run the job again. {device} needs no reset for this alone.
  check: See whether an uncorrectable count rose in `nvidia-smi -q -d ECC,ROW_REMAPPER` on {node}.
  shortlist:
    - layer: workload
      owner: tenant
      says: the program made an illegal access to another GPU's memory
      check: Look for Xid 137 on the other GPUs, and run the program under compute-sanitizer.
  false_positives: ["A program's illegal access to a GPU of another node, which logs the Xid 137."]
  tests:
    - {events: [{event: kernel.xid, code: 94}], expect: fires}
    - {events: [{event: kernel.xid, code: 137}, {event: kernel.xid, code: 94}], expect: silent}
    - {events: [{event: kernel.xid, code: 48}, {event: kernel.xid, code: 94}], expect: silent}
    - {expect: unknown}
