# A shared file system that a node should have, and lacks.

- id: mount-gone
  title: A file system that is no longer mounted
  on: mount
  when: {below: storage.mounted, limit: expected, floor: 1}
  unless: {below: storage.mounted, limit: expected, floor: 1, origin: [accepted]}
  role: fault
  kills: {transient: true}
  causes: [script-error, no-workdir, launch-failed, container-failed, file-server,
           {tag: exception, within: 30d, lead: 1m}, {tag: io-symptom, within: 30d, lead: 1m}]
  drain: true
  says: "{path} is gone from {node}, which should have it mounted"
  fix: >-
    Mount {path} on {node} again. If it was retired, take it out of /etc/fstab, or run `harbor accept {node} {path}`.
  check: Run `findmnt {path}` on {node}.
  false_positives: ["A file system that was retired, and was never in /etc/fstab: `harbor accept` it."]
  tests:
    - {readings: {storage.mounted: [1, 0]}, expected: {storage.mounted: 1}, origin: past, expect: fires}
    - {readings: {storage.mounted: [0]}, expected: {storage.mounted: 0}, origin: past, expect: fires}
    - {readings: {storage.mounted: [0]}, expected: {storage.mounted: 0}, origin: accepted, expect: silent}
    - {readings: {storage.mounted: [1]}, expected: {storage.mounted: 1}, expect: silent}
    - {readings: {storage.awaited: [1]}, expect: unknown}

- id: mount-gone-everywhere
  title: A file system that its nodes no longer mount
  on: fs
  gathers: {tags: [mount-gone], nodes: 3, share: 0.8, within: 1h}
  role: fault
  kills: {transient: true}
  causes: [script-error, no-workdir, launch-failed, container-failed, file-server,
           {tag: exception, within: 30d, lead: 1m}, {tag: io-symptom, within: 30d, lead: 1m}]
  says: "{count} nodes no longer mount a file system of {device}, so the fault is in none of them"
  fix: >-
    Look at {device}, and mount it again. If it was retired, take it out of /etc/fstab or add it to `ignore_devices`.
    Drain no node for it.
  check: Run `harbor nodes` on one of {nodes}, which names the file system.
  false_positives: [A file system that was retired.]
  tests:
    - {onsets: [0, 20, 40], nodes: 3, expect: fires}
    - {onsets: [0, 20, 40], nodes: 100, expect: silent}

- id: mount-not-there-yet
  title: A node that has booted, and lacks a file system yet
  on: mount
  when: {above: storage.awaited, limit: 0}
  tag: mount-awaited
  role: suspect
  kills: {transient: true}
  causes: [script-error, no-workdir, launch-failed, container-failed, file-server,
           {tag: exception, within: 30d, lead: 1m}, {tag: io-symptom, within: 30d, lead: 1m}]
  hardware: false
  says: "{node} has just booted, and {path} is not mounted yet"
  fix: Run the job again. On {node}, start slurmd only after {path} is mounted.
  check: Run `findmnt {path}` on {node} in a few minutes.
  false_positives: [A file system that was retired.]
  tests:
    - {readings: {storage.awaited: [1]}, expect: fires}
    - {readings: {storage.awaited: [0], storage.mounted: [0]}, expect: silent}
    - {expect: unknown}
