- id: drive-failed
  title: A drive that failed
  on: drive
  when:
    any:
      - {event: kernel.nvme_failed}
      - {event: kernel.medium_error, says: "{device} on {node} reports a block that it cannot read or write"}
      - all:
          - {event: kernel.disk_error, besides: &stopped {stopped: [Remounting, Aborting, Shutting, has been shut]}}
          - {event: kernel.disk_error, where: *stopped}
        says: "{device} on {node} failed to read or write, and its file system has stopped"
  tag: drive
  role: fault
  kills: {needs_proof: true, fatal_within: 2m}
  causes:
    - io-symptom
    - crash
    - {tag: collective-timeout, lead: 5m}
    - {tag: drive-errors, scope: part, within: 1h, lead: 1h}
    - {tag: drive-errors, scope: node, within: 5m} # of the array or volume above it
    - lockup
    - {tag: aer, lead: 5m}
  drain: true
  proven_by: [io-symptom, crash, collective-timeout]
  says: "{device} on {node} stopped responding, and the kernel gave it up"
  fix: Replace {device} if its SMART log shows media errors. Else reseat it, and replace it if it fails again.
  check: Run `nvme list` or `smartctl -a` on {node}.
  false_positives: [A drive that was pulled on purpose.]
  tests:
    - {events: [{event: kernel.nvme_failed}], expect: fires}
    - {events: [{event: kernel.medium_error}], expect: fires}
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
  role: suspect
  kills: {within: 45m}
  causes: [io-symptom, crash, {tag: lockup, within: 10m}]
  drain: true
  proven_by: [io-symptom, crash]
  says: "{device} on {node} failed to read or write"
  fix: >-
    Read the SMART log of {device}, or of the drives under it, and replace one that shows media errors. Check a file
    system that was shut down before mounting it again.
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
  role: suspect
  kills: {within: 45m, transient: true}
  causes:
    - io-symptom
    - crash
    - {tag: collective-timeout, lead: 5m}
    - {tag: lockup, scope: job, within: 1h}
    - {tag: lnet, scope: node, within: 10m, lead: 10m}
  proven_by: [io-symptom, collective-timeout]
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

- id: lnet-peer-silent
  title: A Lustre network peer that did not answer
  on: node
  when: {event: kernel.lnet_timeout}
  tag: lnet
  role: suspect
  kills: {within: 45m}
  causes: [io-symptom]
  hardware: false
  says: a transfer between {node} and the Lustre server or router {peer} timed out
  fix: Look at {peer} and the network to it.
  check: Run `lnetctl ping {peer}` on {node} and on another node.
  false_positives: [A server or router that is being restarted.]
  tests:
    - {events: [{event: kernel.lnet_timeout}], expect: fires}
    - {events: [{event: kernel.server_lost}], expect: silent}
    - {expect: unknown}
