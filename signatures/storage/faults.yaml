- id: drive-failed
  title: A drive that failed
  on: drive
  when: {event: kernel.nvme_failed}
  tag: drive
  role: fault
  effect: kills
  causes:
    - {tag: io-symptom, scope: job, within: 10m}
    - {tag: crash, scope: job, within: 10m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 5m}
    - {tag: drive-errors, scope: part, within: 1h, lead: 1h}
    - {tag: aer, scope: node, within: 5m, lead: 5m}
  drain: true
  needs_proof: true
  proven_by: [io-symptom, crash, collective-timeout]
  fatal_within: 2m
  layer: storage
  owner: provider
  says: "{device} on {node} stopped responding, and the kernel gave it up"
  fix: Reseat {device}, and replace it if it fails again.
  check: Run `nvme list` on {node}.
  false_positives: [A drive that was pulled on purpose.]
  tests:
    - {events: [{event: kernel.nvme_failed}], expect: fires}
    - {events: [{event: kernel.nvme_reset}], expect: silent}
    - {expect: unknown}

- id: drive-errors
  title: A drive with errors
  on: drive
  when:
    any:
      - {event: kernel.disk_error}
      - {event: kernel.nvme_reset}
      - {above: drive.missing, limit: 0, says: "{device} has gone from {node}"}
  tag: drive-errors
  role: suspicion
  effect: kills
  causes:
    - {tag: io-symptom, scope: job, within: 10m}
    - {tag: crash, scope: job, within: 10m}
  drain: true
  proven_by: [io-symptom, crash]
  kills_within: 45m
  layer: storage
  owner: provider
  says: "{device} on {node} failed to read or write"
  fix: Read the SMART log of {device}, and replace it if it shows media errors.
  check: Run `nvme smart-log` or `smartctl -a` for it on {node}.
  false_positives: ["A reset after a power-saving state, or a cloud volume that was detached."]
  tests:
    - {events: [{event: kernel.disk_error}], expect: fires}
    - {events: [{event: kernel.server_lost}], readings: {drive.missing: [0]}, expect: silent}
    - {expect: unknown}

- id: file-server-lost
  title: A file server that stopped answering
  on: mount
  when: {any: [{event: kernel.server_lost}, {rose: storage.timeouts}]}
  tag: file-server
  role: suspicion
  effect: kills
  causes:
    - {tag: io-symptom, scope: job, within: 10m}
    - {tag: crash, scope: job, within: 10m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 5m}
    - {tag: lockup, scope: job, within: 1h}
  proven_by: [io-symptom, collective-timeout]
  transient: true
  kills_within: 45m
  layer: storage
  owner: provider
  says: "{node} lost contact with the server of {device}"
  fix: >-
    Look at the servers of {device} and the network to them. If only one node lost contact, look at that node's
    storage network too.
  check: See whether other nodes logged the same at that time. If none did, look at the storage network of {node}.
  false_positives: ["A fail-over of the server, or a moment's overload."]
  tests:
    - {events: [{event: kernel.server_lost}], expect: fires}
    - {events: [{event: kernel.disk_error}], readings: {storage.timeouts: [4, 4]}, expect: silent}
    - {expect: unknown}
