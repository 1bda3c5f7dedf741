- defaults: {on: gpu}

- id: row-remap-pending
  title: A GPU memory repair that awaits a reset
  when:
    any:
      - {above: remap.pending, limit: 0}
      - above: remap.repair_pending
        limit: 0
        says: "{device} needs a reset to finish a repair with a spare memory channel or TPC; it does not need replacing"
  tag: remap-pending
  role: warning
  says: "{device} needs a reset to finish retiring bad memory; it does not need replacing"
  fix: Reset {device} when {node} is next drained.
  check: Read `nvidia-smi -q -d ROW_REMAPPER` on {node}.
  false_positives: [None known. It is no proof that a job was hit.]
  tests:
    - {readings: {remap.pending: [1]}, expect: fires}
    - {readings: {remap.repair_pending: [1]}, expect: fires}
    - {readings: {remap.pending: [0], remap.repair_pending: [0], remap.uncorrectable: [4]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: ecc-correctable-rate
  title: Many corrected GPU memory errors
  when: {event: kernel.xid, where: {kind: [corrected-ecc]}}
  tag: other-xid
  role: warning
  says: "{device} corrects memory errors at a high rate (Xid 92); no data was lost"
  fix: Run NVIDIA's field diagnostic on {device} if it goes on.
  check: Watch the correctable ECC count.
  false_positives: [One stuck bit that is read often.]
  tests:
    - {events: [{event: kernel.xid, code: 92}], expect: fires}
    - {events: [{event: kernel.xid, code: 63}], expect: silent}
    - {expect: unknown}

- id: resource-not-retired
  title: A faulty resource that a GPU could not retire
  when: {event: kernel.xid, where: {kind: [not-retired]}}
  tag: other-xid
  role: warning
  says: "{device} logged Xid {code}: {meaning}"
  fix: Nothing at once. Report it to NVIDIA, and run its field diagnostic on {device} when {node} is next idle.
  check: Read "Unrepairable Memory" in `nvidia-smi -q` on {node}.
  false_positives: [None known. It is no proof that a job was hit.]
  tests:
    - {events: [{event: kernel.xid, code: 157}], expect: fires}
    - {events: [{event: kernel.xid, code: 156}], expect: silent}
    - {expect: unknown}

- id: sram-worn
  title: A GPU past its limit of SRAM errors
  when: {above: ecc.sram_threshold, limit: 0}
  tag: remap-failed
  role: fault
  kills: {needs_onset: true}
  causes: [{tag: ecc, lead: 2d}]
  drain: true
  says: "{device} has passed NVIDIA's limit of uncorrectable SRAM errors"
  fix: Have {device} replaced (RMA).
  check: Read `nvidia-smi -q -d ECC` on {node}.
  false_positives: [None known.]
  tests:
    - {readings: {ecc.sram_threshold: [1]}, expect: fires}
    - {readings: {ecc.sram_threshold: [0]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: ecc-correctable-rising
  title: Corrected GPU memory errors that accumulate
  tune: {in_a_day: 100, in_two_weeks: 20}
  when:
    any:
      - {trend: ecc.correctable_lifetime, by_at_least: $in_a_day, within: 1d}
      - {trend: ecc.correctable, by_at_least: $in_a_day, within: 1d}
      - {trend: ecc.correctable_lifetime, by_at_least: $in_two_weeks, within: 14d, on_days: 3}
      - {trend: ecc.correctable, by_at_least: $in_two_weeks, within: 14d, on_days: 3}
      - {trend: remap.correctable, by_at_least: 2, within: 14d, says: "{device} has lately retired {rise} weak memory rows"}
  tag: ecc-wear
  role: warning
  says: "{device} has lately corrected {rise} memory errors; no data was lost"
  fix: Reset {device} when {node} is next idle, so that weak rows are retired. If it goes on, run the field diagnostic.
  check: Watch the count in `harbor nodes {node}`.
  false_positives: [One stuck bit that is read often. Corrected errors are no ground for a return.]
  tests:
    - {daily: {ecc.correctable: [0, 400]}, expect: fires, says: gpu0 has lately corrected 400 memory errors; no data was lost}
    - {daily: {ecc.correctable_lifetime: [5, 12, 12, 20, 31]}, expect: fires}
    - daily: {ecc.correctable: [9000, 9001], ecc.correctable_lifetime: [9000, 9001], remap.correctable: [4, 4]}
      expect: silent # old, and at rest
    - {expect: unknown}

- id: xid-recurring
  title: Xids that keep returning to one GPU
  tune: {bursts: 3}
  when:
    any:
      - {event: history.xid, where: {wear: [1]}, times: $bursts}
      - event: history.xid
        where: {code: [13, 31], several_users: [1], only_here: [1]}
        says: "{device}, and no other GPU of {node}, has given several users' programs Xid {code} this week"
  tag: xid-history
  role: warning
  says: "{device} has logged Xid {code} on {bursts} occasions this week, which often comes before a failure"
  fix: Run `dcgmi diag -r 3` on {node} when it is next idle, and plan to replace {device} if it returns.
  check: Run `dcgmi diag -r 3` on {node}.
  false_positives: ["Several users who run the same faulty program, and happen to get the same GPU."]
  tests:
    - events: [{event: history.xid, code: 63}, {event: history.xid, code: 63}, {event: history.xid, code: 63}]
      expect: fires
    - {events: [{event: history.xid, code: 31, several_users: 1, only_here: 1}], expect: fires}
    - {events: [{event: history.xid, code: 13, several_users: 0, only_here: 1}], expect: silent} # one buggy job, run again
    - {events: [{event: history.xid, code: 13, several_users: 1, only_here: 0}], expect: silent}
    - {expect: unknown}
