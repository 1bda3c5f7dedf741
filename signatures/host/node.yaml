- defaults: {on: node}

- id: node-died
  title: A node that died
  when:
    any:
      - {event: slurm.node_down, where: {how: [rebooted]}, says: "{node} restarted under the job"}
      - {event: slurm.node_down, where: {how: [silent]}}
  tag: node-down
  role: fault
  causes: [{tag: some-node-down, lead: 1h}]
  drain: true
  says: "{node} stopped responding, and Slurm gave it up"
  fix: >-
    Read the BMC event log of {node} and its last kernel log (`journalctl -k -b -1`) for a panic or a power
    loss. If it never went down, check its management network.
  check: See when {node} last booted.
  false_positives: [A reboot or power-off by an administrator who did not drain the node first.]
  tests:
    - {events: [{event: slurm.node_down, how: silent}], expect: fires}
    - {events: [{event: slurm.node_down, how: rebooted}], expect: fires, says: node1 restarted under the job}
    - {events: [{event: slurm.node_down, how: stayed-up}], expect: silent}
    - {expect: unknown}

- id: node-died-unnamed
  title: A node failure
  on: job
  when: {event: slurm.node_down}
  tag: some-node-down
  role: suspect
  fallback: true
  says: one of the job's nodes failed, and Slurm's accounting does not say which
  fix: Submit the job again.
  check: Search slurmctld's log for this job's id; it names the node.
  false_positives: [A node that an admin set down.]
  tests:
    - {events: [{event: slurm.node_down}], expect: fires}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}

- id: step-unkillable
  title: A process that could not be killed
  when: {event: slurm.unkillable}
  tag: unkillable
  role: suspect
  kills: false
  wear: false
  says: a process of the job could not be killed on {node}; a hung mount or driver holds it
  fix: Find what it waits for (`ps -eo pid,stat,wchan:30,comm`), and reboot {node} if it never ends.
  check: Read `/proc/PID/stack` of the process in state D on {node}.
  false_positives: [A process that is still writing out a large file or core dump.]
  tests:
    - {events: [{event: slurm.unkillable}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: service-error
  title: An error in a service's log
  when:
    any:
      - {event: service.error, where: {about: [slurm]}, layer: scheduler}
      - {event: service.error, where: {about: [storage]}, layer: storage}
      - {event: service.error, where: {about: [gpu]}, layer: driver}
      - {event: service.error}
  tag: unplaced
  role: symptom
  fallback: true # behind whatever a pattern knows
  hardware: false
  says: a service on {node} logged an error that Harbor cannot place
  fix: Look the quoted line up in the service's documentation.
  check: See whether the service runs now, with `systemctl status`, and whether nodes that work log the same line.
  false_positives: [An error after which the service went on.]
  tests:
    - {events: [{event: service.error, about: storage}], expect: fires}
    - {events: [{event: kernel.unplaced}], expect: silent}
    - {expect: unknown}
