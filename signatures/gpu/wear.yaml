- id: row-remap-pending
  title: A GPU memory repair that awaits a reset
  on: gpu
  when: {above: remap.pending, limit: 0}
  tag: remap-pending
  role: echo
  effect: warns
  layer: gpu
  owner: provider
  says: "{device} needs a reset to finish retiring bad memory; it does not need replacing"
  fix: Reset {device} when {node} is next drained.
  check: Read `nvidia-smi -q -d ROW_REMAPPER` on {node}.
  tests:
    - {readings: {remap.pending: [1]}, expect: fires}
    - {readings: {remap.pending: [0], remap.uncorrectable: [4]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: ecc-correctable-rate
  title: Many corrected GPU memory errors
  on: gpu
  when: {event: kernel.xid, where: {code: [92]}}
  tag: other-xid
  role: echo
  effect: warns
  layer: gpu
  owner: provider
  says: "{device} corrects memory errors at a high rate (Xid 92); no data was lost"
  fix: Run NVIDIA's field diagnostic on {device} if it goes on.
  check: Watch the correctable ECC count.
  tests:
    - {events: [{event: kernel.xid, code: 92}], expect: fires}
    - {events: [{event: kernel.xid, code: 63}], expect: silent}
    - {expect: unknown}

- id: sram-worn
  title: A GPU past its limit of SRAM errors
  on: gpu
  when: {above: ecc.sram_threshold, limit: 0}
  tag: remap-failed
  role: fault
  effect: kills
  causes:
    - {tag: ecc, scope: part, within: 5m, lead: 2d}
  needs_onset: true
  drain: true
  layer: gpu
  owner: provider
  says: "{device} has passed NVIDIA's limit of uncorrectable SRAM errors"
  fix: Have {device} replaced (RMA).
  check: Read `nvidia-smi -q -d ECC` on {node}.
  tests:
    - {readings: {ecc.sram_threshold: [1]}, expect: fires}
    - {readings: {ecc.sram_threshold: [0]}, expect: silent}
    - {readings: {}, expect: unknown}
