- defaults: {on: gpu}

- id: nvlink-down
  title: An NVLink that is down
  # Links train for some seconds after a reset, and until Fabric Manager is ready.
  when: {lasted: {off_expected: nvlink.active}, at_least: 30s}
  unless: {any: [{above: gpu.mig, limit: 0}, {lasted: {below: nvlink.fabric_ready, limit: 1}, at_least: 30s}]}
  shows: [nvlink.down]
  role: fault
  slows: true
  drain: true
  says_several: "{count} GPUs of {node} have NVLinks down, which points at an NVSwitch, the board or one GPU that they all reach"
  says: "{device} has {value} NVLinks up where {expected} are expected"
  fix: Reset the GPUs of {node}, or reboot it. If the link stays down, reseat both ends, then replace the board.
  check: Read `nvidia-smi nvlink -s` on {node}.
  false_positives: ["A bridge that was taken off on purpose: `harbor accept` it."]
  tests:
    - readings: {nvlink.active: [18, 17]}
      expected: {nvlink.active: 18}
      expect: fires
      says: gpu0 has 17 NVLinks up where 18 are expected
    - {readings: {nvlink.active: [0], nvlink.count: [12]}, expected: {nvlink.active: 0}, expect: silent} # no bridge
    - {readings: {nvlink.active: [0], gpu.mig: [1]}, expected: {nvlink.active: 18}, expect: silent}
    - {readings: {nvlink.active: [0, 18, 18]}, expected: {nvlink.active: 18}, expect: silent}
    - {readings: {nvlink.active: [0], nvlink.fabric_ready: [0]}, expected: {nvlink.active: 18}, expect: silent}
    - {readings: {nvlink.active: [17]}, expect: unknown}

- id: nvlink-dropped
  title: An NVLink that failed in use
  when:
    any:
      - {rose: nvlink.failed_recoveries, says: "an NVLink of {device} failed, and could not be retrained"}
      - all: [{off_expected: nvlink.active}, {fell: nvlink.active}]
  unless: {above: gpu.mig, limit: 0}
  shows: [nvlink.down]
  tag: nvlink-xid
  role: fault
  kills: {needs_proof: true, fatal_within: 5m}
  slows: true
  causes:
    - {tag: nvlink-down, lead: 30s}
    - {tag: nvlink-errors, scope: node, within: 5m, lead: 1d}
    - nvlink-doubt
    - {tag: any-cuda-error, within: 5m, lead: 30s}
    - collective-timeout
  proven_by: [gpu-symptom, cuda-unknown, collective-timeout]
  drain: true
  says_several: "{count} GPUs of {node} lost NVLinks; no single one is proven bad"
  says: "{device} lost an NVLink, and has {value} up"
  fix: Reset the GPUs of {node}. If it returns on the same link, reseat both ends, then replace the board.
  check: Run `nvidia-smi nvlink -e` and `dcgmi diag -r 2` on {node}.
  false_positives: ["The GPU at the other end was reset, or was lost."]
  tests:
    - {readings: {nvlink.failed_recoveries: [0, 1]}, expect: fires}
    - {readings: {nvlink.active: [18, 17]}, expected: {nvlink.active: 18}, expect: fires}
    - {readings: {nvlink.active: [0, 18], nvlink.failed_recoveries: [1, 1]}, expected: {nvlink.active: 18}, expect: silent}
    - {expect: unknown}

- id: nvlink-errors
  title: An NVLink with many errors
  tune: {errors_in_5m: 300, recoveries_in_10m: 3}
  when:
    any:
      - {rose: nvlink.crc_errors, by_at_least: $errors_in_5m, within: 5m}
      - {rose: nvlink.replays, by_at_least: $errors_in_5m, within: 5m, says: "the NVLinks of {device} had to resend {rise} times"}
      - rose: nvlink.recoveries
        by_at_least: $recoveries_in_10m
        within: 10m
        says: the NVLinks of {device} had to retrain {rise} times
  shows: [nvlink.erring]
  role: fault
  slows: true
  causes: [collective-timeout, {tag: nvlink-wear, scope: part, within: 14d, lead: 14d}]
  drain: true
  says: the NVLinks of {device} had {rise} CRC errors
  fix: Reseat {device} and what is at the other end of that link; replace the board if the errors go on.
  check: Compare `nvidia-smi nvlink -e` on {node} before and after a few minutes of load.
  false_positives: ["The other end of the link, or the board between them, can be what is bad."]
  tests:
    - {readings: {nvlink.crc_errors: [0, 200, 900]}, expect: fires}
    - {readings: {nvlink.crc_errors: [5000, 5002], nvlink.replays: [7, 8], nvlink.recoveries: [1, 1]}, expect: silent}
    - {readings: {nvlink.crc_errors: [900]}, expect: unknown}

- id: nvlink-errors-fatal
  title: An NVLink whose errors ended a job
  tune: {errors_in_5m: 300, recoveries_in_10m: 2}
  when:
    all:
      # The job's line is on a GPU only if that GPU's counters rose in the minutes before it.
      - {event: job.nvlink}
      - any:
          - {rose: nvlink.crc_errors, by_at_least: $errors_in_5m, within: 5m}
          - rose: nvlink.replays
            by_at_least: $errors_in_5m
            within: 5m
            says: the NVLinks of {device} had to resend {rise} times, and the job was told of an uncorrectable NVLink error
          - rose: nvlink.recoveries
            by_at_least: $recoveries_in_10m
            within: 10m
            says: the NVLinks of {device} had to retrain {rise} times, and the job was told of an uncorrectable NVLink error
  shows: [nvlink.erring]
  tag: nvlink-xid
  role: fault
  causes:
    - {tag: any-gpu-error, lead: 1m}
    - {tag: nvlink-errors, scope: node, within: 5m, lead: 14d}
    - {tag: nvlink-doubt, lead: 5m}
  drain: true
  says_several: "the NVLinks of {count} GPUs of {node} had many errors, and the job was told of an uncorrectable one"
  says: the NVLinks of {device} had {rise} CRC errors, and the job was told of an uncorrectable NVLink error
  fix: Reseat {device} and what is at the other end of that link; replace the board if the errors go on.
  check: Compare `nvidia-smi nvlink -e` on {node} before and after a few minutes of load.
  false_positives: ["The other end of the link, or the board between them, can be what is bad."]
  tests:
    - {readings: {nvlink.crc_errors: [0, 4000]}, events: [{event: job.nvlink}], expect: fires}
    - {readings: {nvlink.crc_errors: [0, 4000]}, events: [], expect: silent}
    - readings: {nvlink.crc_errors: [0, 3], nvlink.replays: [0, 3], nvlink.recoveries: [0, 0]}
      events: [{event: job.nvlink}]
      expect: silent
    - {events: [{event: job.nvlink}], expect: unknown}

- id: nvlink-errors-rising
  title: NVLink errors that accumulate
  tune: {in_a_week: 50}
  when:
    any:
      - {trend: nvlink.crc_errors, by_at_least: $in_a_week, within: 7d}
      - {trend: nvlink.recoveries, by_at_least: 2, within: 7d, says: "the NVLinks of {device} retrained {rise} times this week"}
  tag: nvlink-wear
  role: warning
  says: the NVLinks of {device} had {rise} CRC errors this week
  fix: Reseat {device} at the next maintenance.
  check: Read `nvidia-smi nvlink -e` on {node}.
  false_positives: [Resets of the GPU at the other end.]
  tests:
    - {daily: {nvlink.crc_errors: [0, 30, 70]}, expect: fires}
    - {daily: {nvlink.crc_errors: [70, 71], nvlink.recoveries: [0, 1]}, expect: silent}
    - {expect: unknown}

- id: nvlink-fabric-failed
  title: A GPU that failed to join the NVLink fabric
  when: {above: nvlink.fabric_failed, limit: 0}
  tag: fabric-manager
  role: fault
  kills: {needs_proof: true, fatal_within: 5m}
  causes: [{tag: any-cuda-error, within: 30d}, {tag: nvlink-down, within: 30d, lead: 1m}]
  proven_by: [gpu-symptom, cuda-unknown]
  drain: true
  says_several: "{count} GPUs of {node} are not in the NVLink fabric"
  says: "{device} is not in the NVLink fabric"
  fix: Read Fabric Manager's log on {node}; then stop it, reset the GPUs and start it again.
  check: Read the Fabric section of `nvidia-smi -q` on {node}.
  false_positives: [Work on the rack's NVLink switches.]
  tests:
    - {readings: {nvlink.fabric_failed: [1]}, expect: fires}
    - {readings: {nvlink.fabric_failed: [0], nvlink.fabric_ready: [1]}, expect: silent}
    - {expect: unknown}

- id: nvlink-fabric-not-ready
  title: A GPU still waiting for the NVLink fabric
  when: {lasted: {below: nvlink.fabric_ready, limit: 1}, at_least: 5m}
  unless: {above: gpu.mig, limit: 0}
  tag: fabric-manager
  role: suspect
  causes: [{tag: any-cuda-error, within: 30d}]
  proven_by: [gpu-symptom, cuda-unknown]
  drain: true
  says_several: "{count} GPUs of {node} have not joined the NVLink fabric"
  says: "{device} has not joined the NVLink fabric"
  fix: Start nvidia-fabricmanager on {node}, in exactly the driver's version.
  check: Run `systemctl status nvidia-fabricmanager` on {node}.
  false_positives: [The first minute after a boot or a reset.]
  tests:
    - {readings: {nvlink.fabric_ready: [0, 0]}, expect: fires}
    - {readings: {nvlink.fabric_ready: [0, 1]}, expect: silent}
    - {expect: unknown}

- id: nvlink-fabric-degraded
  title: An NVLink fabric short of bandwidth
  when: {above: nvlink.fabric_degraded, limit: 0}
  tag: nvlink-down
  role: fault
  slows: true
  says_several: "{count} GPUs of {node} have less than full NVLink bandwidth"
  says: "{device} has less than full NVLink bandwidth"
  fix: Find the NVLink switch or cable that is down in the fabric's manager.
  check: Read the Fabric section of `nvidia-smi -q` on {node}.
  false_positives: [Work on the rack's NVLink switches.]
  tests:
    - {readings: {nvlink.fabric_degraded: [1]}, expect: fires}
    - {readings: {nvlink.fabric_degraded: [0]}, expect: silent}
    - {expect: unknown}
