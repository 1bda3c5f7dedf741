# What slurmctld's and slurmd's own logs tell of a node. They cover many jobs, so none of it proves why one failed.

- defaults: {on: node, layer: scheduler}

- id: slurm-lost-node
  title: A node that stopped answering Slurm
  when:
    any:
      - {event: service.slurm_node_lost, where: {how: [rebooted]}, says: "{node} restarted without Slurm having asked for it"}
      - {event: service.slurm_node_lost}
  tag: some-node-down
  role: suspect
  kills: {within: 45m}
  layer: host
  says: "{node} stopped answering slurmctld"
  fix: Read the BMC's event log of {node}, and its last kernel log (`journalctl -k -b -1`).
  check: See when {node} last booted. If it stayed up, read its slurmd's log.
  shortlist:
    - layer: scheduler
      owner: provider
      says: slurmd on {node} stopped, or slurmctld cannot reach it
      check: Run `systemctl status slurmd` on {node}, and try its slurmd's port from the controller.
  false_positives: ["A restart of slurmd, or a reboot by an administrator."]
  tests:
    - {events: [{event: service.slurm_node_lost, how: silent}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: slurm-node-short
  title: A node that has less than Slurm expects
  when: {event: service.slurm_node_short}
  role: fault
  kills: {transient: true, needs_proof: true}
  causes: [{tag: slurm-daemon, scope: node, within: 1d, lead: 1d}]
  hardware: false
  says: "Slurm refuses {node}, which has less than slurm.conf gives it: {reason}"
  fix: >-
    Compare `slurmd -C` and `slurmd -G` on {node} with slurm.conf and gres.conf. If like nodes have more, a GPU, a DIMM
    or a driver is missing; if not, correct the configuration. Then resume the node.
  check: Run `slurmd -C` and `slurmd -G` on {node}.
  false_positives: [A slurmd that started before the GPU driver had loaded.]
  tests:
    - {events: [{event: service.slurm_node_short, reason: Low CPUs}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: slurm-daemon-error
  title: An error in Slurm's own log
  when:
    any:
      - {event: service.slurm_script_failed, says: "the site's {script} script failed on {node}, which Slurm drains for that"}
      - {event: service.slurm_node_refused, says: "slurmctld refuses {node}, which differs from what slurm.conf says of it"}
  tag: slurm-daemon
  role: suspect
  kills: {within: 10m}
  says: Slurm logged an error for {node}
  fix: Put right what slurmd's log names, then resume {node}.
  check: Read `sinfo -R`, and slurmd's log on {node}.
  false_positives: [A health check in the script that did its work.]
  tests:
    - {events: [{event: service.slurm_script_failed, script: prolog}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: slurm-auth-failed
  title: A MUNGE credential that was refused
  when:
    any:
      - event: service.slurm_auth_failed
        where: {why: [Invalid credential]}
        says: "{node} and another of Slurm's hosts may have different MUNGE keys"
      - {event: service.slurm_auth_failed}
  tag: slurm-daemon
  role: suspect
  kills: {within: 10m}
  says: the clocks of {node} and another of Slurm's hosts may differ by more than MUNGE allows
  fix: Bring the clocks into step, and give every host the same munge.key.
  check: Run `munge -n | ssh HOST unmunge` between {node} and the controller.
  false_positives: [A message that waited minutes in an overloaded daemon.]
  tests:
    - {events: [{event: service.slurm_auth_failed, why: Expired credential}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: slurm-kill-task-failed
  title: A process that Slurm could not kill
  when: {event: service.slurm_unkillable}
  tag: unkillable
  role: suspect
  kills: {within: 10m}
  hardware: false
  layer: host
  says: Slurm drained {node} because a job's process did not die; a hung mount or driver held it
  fix: Find what it waits for (`ps -eo pid,stat,wchan:30,comm`), and reboot {node} if it never ends.
  check: Read the kernel log of {node} for a blocked task.
  false_positives: [A process that was still writing out a large file when UnkillableStepTimeout passed.]
  tests:
    - {events: [{event: service.slurm_unkillable}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: slurm-daemon-stopped
  title: A Slurm daemon that stopped itself
  when: {event: service.slurm_stopped}
  tag: slurm-stopped
  role: fault
  kills: {within: 10m}
  hardware: false
  says: a Slurm daemon on {node} met an error that it could not go on from
  fix: Correct what the quoted line names, and start the daemon again.
  check: See whether the daemon runs now, with `systemctl status`.
  false_positives: [An error that was corrected before a later start.]
  tests:
    - {events: [{event: service.slurm_stopped}], expect: fires}
    - {events: [{event: service.error}], expect: silent}
    - {expect: unknown}
