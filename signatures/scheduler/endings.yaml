# How Slurm itself ended a job. The state tells, never the exit code: a timeout exits 0.

- defaults: {on: job}

- id: time-limit
  title: The time limit
  when: {event: slurm.ended, where: {state: [TIMEOUT]}}
  causes: [{tag: exception, after: 0s}, {tag: killed, within: 5m}]
  role: fault
  fallback: true
  owner: tenant
  says: the job reached its time limit{limit}
  fix: Ask for more with `--time`, or save checkpoints; `--signal=B:USR1@300` warns the script in time.
  check: See whether the job's output was still advancing when it ended.
  false_positives: ["A job that hung, where nothing shows its progress."]
  tests:
    - {events: [{event: slurm.ended, state: TIMEOUT}], expect: fires}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}

- id: deadline
  title: The deadline
  when: {event: slurm.ended, where: {state: [DEADLINE]}}
  role: fault
  fallback: true
  owner: tenant
  says: the job could not finish before its deadline
  fix: Set a later `--deadline`, or ask for less time.
  check: Compare the job's deadline with its time limit.
  false_positives: [None known.]
  tests:
    - {events: [{event: slurm.ended, state: DEADLINE}], expect: fires}
    - {events: [{event: slurm.ended, state: TIMEOUT}], expect: silent}
    - {expect: unknown}

- id: cancelled
  title: A cancellation
  when: {event: slurm.ended, where: {state: [CANCELLED]}}
  role: fault
  fallback: true
  owner: tenant
  says: the job was cancelled by {by}
  fix: Submit it again if this was not meant.
  check: Ask whoever cancelled it.
  false_positives: ["A job that was cancelled because it hung, where nothing shows its progress."]
  tests:
    - {events: [{event: slurm.ended, state: CANCELLED}], expect: fires}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}

- id: preempted
  title: Preemption
  when: {event: slurm.ended, where: {state: [PREEMPTED]}}
  causes: [{tag: exception, after: 0s}, {tag: killed, within: 5m}]
  role: fault
  fallback: true
  owner: tenant
  says: the job was preempted for one with higher priority
  fix: Save checkpoints and submit with `--requeue`, or use a QOS that is not preempted.
  check: Read the partition's and the QOS's preemption settings.
  false_positives: [None known.]
  tests:
    - {events: [{event: slurm.ended, state: PREEMPTED}], expect: fires}
    - {events: [{event: slurm.ended, state: CANCELLED}], expect: silent}
    - {expect: unknown}

- id: requeued
  title: A requeue
  when: {event: slurm.ended, where: {state: [REQUEUED, SPECIAL_EXIT]}}
  role: suspect
  fallback: true
  owner: tenant
  says: the attempt was sent back to the queue; accounting does not say by whom
  fix: None is needed if the next attempt ran.
  check: Search slurmctld's log for this job's id. A person, the script, preemption and a failed Prolog all requeue.
  false_positives: ["A requeue because of a failing Prolog, which is the provider's."]
  tests:
    - {events: [{event: slurm.ended, state: REQUEUED}], expect: fires}
    - {events: [{event: slurm.ended, state: NODE_FAIL}], expect: silent}
    - {expect: unknown}

- id: node-left-slurm
  title: A node that Slurm lost
  on: node
  when:
    any:
      - {event: slurm.node_down, where: {how: [set-down]}, says: "{node} was set down in Slurm ({reason})"}
      - {event: slurm.node_down, where: {how: [stayed-up]}}
  tag: node-down
  role: fault
  says: "{node} stayed up, but Slurm lost contact with its slurmd"
  fix: Submit the job again. `sinfo -R` and slurmd's log on {node} tell what happened.
  check: Read slurmd's log on {node}.
  false_positives: [An overloaded controller.]
  tests:
    - {events: [{event: slurm.node_down, how: stayed-up}], expect: fires}
    - {events: [{event: slurm.node_down, how: set-down, reason: rack move}], expect: fires,
       says: node1 was set down in Slurm (rack move)}
    - {events: [{event: slurm.node_down, how: silent}], expect: silent}
    - {expect: unknown}

- id: boot-failed
  title: A node that did not boot
  when: {event: slurm.ended, where: {state: [BOOT_FAIL]}}
  role: fault
  fallback: true
  says: Slurm could not start the job's nodes
  fix: Submit the job again. slurmctld's log names the node that did not come up.
  check: Read slurmctld's log.
  false_positives: [A slow boot that passed ResumeTimeout.]
  tests:
    - {events: [{event: slurm.ended, state: BOOT_FAIL}], expect: fires}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}

- id: earlier-failure
  title: A step or command that failed before the job's end
  when:
    any:
      - {event: job.earlier_step_failed}
      - {event: job.earlier_error, says: "its output has an earlier error, after which it ran on: {error}"}
  role: fault
  kills: false
  layer: workload
  says: step {step} {how}{more}, and the script went on{error}
  fix: Put `set -e` at the top of the script, so that it stops at the first command that fails.
  check: Read the job's output from its start.
  false_positives: ["A step that is meant to fail, such as a probe."]
  tests:
    - {events: [{event: job.earlier_step_failed, step: "8.0", how: exited with code 1, more: "", error: ": KeyError: 3"}],
       expect: fires, says: "step 8.0 exited with code 1, and the script went on: KeyError: 3"}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}
