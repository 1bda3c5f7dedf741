# Why Slurm or an MPI launcher did not start a job's tasks, as the job's output tells it.

- defaults: {on: rank}

- id: request-refused
  title: A request that the scheduler or launcher refused
  when: {event: job.bad_request}
  tag: script-error
  role: fault
  owner: tenant
  says: the job asked for tasks, resources or options that its allocation or the site does not allow
  fix: >-
    Compare the options of `srun`, `mpirun` or `sbatch` with what the job was given. A job that is submitted from
    inside another inherits its SLURM_* variables; unset those that the quoted line names.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A node that has fewer CPUs or GPUs than Slurm is told.]
  tests:
    - {events: [{event: job.bad_request}], expect: fires}
    - {events: [{event: job.launch_failed}], expect: silent}
    - {expect: unknown}

- id: binding-refused
  title: A CPU binding outside the allocation
  when: {event: job.cpu_binding}
  tag: cpu-binding
  role: suspect
  owner: tenant
  says: the step asked to be bound to CPUs that the job does not have
  fix: Make the check, then run the job again.
  check: >-
    Look for `--cpu-bind`, and for SLURM_CPU_BIND variables inherited from the job in which this one was submitted.
    Try `srun --cpu-bind=none`.
  shortlist:
    - layer: scheduler
      owner: provider
      says: slurm.conf does not describe the CPUs of {node} rightly
      check: Compare `slurmd -C` on {node} with slurm.conf.
  false_positives: [A fault in Slurm's own layout of tasks.]
  tests:
    - {events: [{event: job.cpu_binding}], expect: fires}
    - {events: [{event: job.launch_failed}], expect: silent}
    - {expect: unknown}

- id: launch-failed
  title: Tasks that Slurm could not start
  when: {event: job.launch_failed}
  role: suspect
  causes: [{tag: mpi-start, within: 1h, lead: 1m}]
  hardware: false
  says: Slurm could not start the job's tasks on {node}
  fix: Submit the job again, and give the operators the quoted line.
  check: >-
    Read slurmd's log on {node} from that time. For a credential, compare its clock and its key with the controller's;
    for a prolog, see what it waited for.
  false_positives: [A job that was cancelled while it started.]
  tests:
    - {events: [{event: job.launch_failed}], expect: fires}
    - {events: [{event: job.bad_request}], expect: silent}
    - {expect: unknown}

- id: prolog-failed-at-launch
  title: A Prolog that failed as the job's tasks started
  when: {event: job.prolog_failed}
  tag: prolog-failed
  role: fault
  causes: [{tag: launch-failed, within: 1h}]
  hardware: false
  says: the site's Prolog failed on {node}, so Slurm did not start the job's tasks
  fix: Submit the job again, and give the operators the quoted line.
  check: Read slurmd's log on {node} from that time. It has the Prolog's exit status.
  false_positives: ["A Prolog that refuses some jobs on purpose."]
  tests:
    - {events: [{event: job.prolog_failed}], expect: fires}
    - {events: [{event: job.launch_failed}], expect: silent}
    - {expect: unknown}

- id: batch-script-not-run
  title: A batch script that Slurm could not run
  when: {event: job.script_not_run}
  tag: launch-failed
  role: suspect
  hardware: false
  says: Slurm could not run its own copy of the batch script, so nothing of the job ran
  fix: Submit the job again, and give the operators the quoted line.
  check: >-
    See that SlurmdSpoolDir on {node} exists, has room, is not cleaned out or mounted `noexec`, and is the node's own.
  shortlist:
    - layer: workload
      owner: tenant
      says: the script's first line names no program that runs on the node
      check: Read its `#!` line.
  false_positives: [A script whose first line is wrong.]
  tests:
    - {events: [{event: job.script_not_run}], expect: fires}
    - {events: [{event: job.script_error}], expect: silent}
    - {expect: unknown}

- id: working-directory-missing
  title: A working directory that the node lacks
  when: {event: job.no_workdir}
  tag: no-workdir
  role: suspect
  causes: [{tag: script-error, scope: job, within: 5m}, exception]
  hardware: false
  layer: storage
  says: the job's working directory could not be entered on {node}, so it ran in /tmp and missed its files
  fix: Make the check, then run the job again.
  check: List that directory on {node}, and see whether its file system is mounted there.
  shortlist:
    - layer: workload
      owner: tenant
      says: the job was submitted from a directory that was removed, or that only the login node has
      check: Submit it from a shared file system, or set `--chdir`.
  false_positives: [A file that would be missing in any directory.]
  tests:
    - {events: [{event: job.no_workdir}], expect: fires}
    - {events: [{event: job.script_error}], expect: silent}
    - {expect: unknown}

- id: slurm-unreachable
  title: Slurm's daemons out of reach
  when: {event: job.slurm_unreachable}
  tag: launch-failed
  role: suspect
  hardware: false
  says: a Slurm command of the job got no answer, or could not authenticate
  fix: Submit the job again, and give the operators the quoted line.
  check: >-
    Run `scontrol ping` and `munge -n | unmunge` on the node, and read `sdiag` and slurmctld's log from that time.
  false_positives: ["A job that floods the controller with steps, or a container without MUNGE's socket."]
  tests:
    - {events: [{event: job.slurm_unreachable}], expect: fires}
    - {events: [{event: job.bad_request}], expect: silent}
    - {expect: unknown}

- id: slurm-error
  title: An error of slurmstepd
  when: {event: job.slurm_error}
  role: symptom
  hardware: false
  says: Slurm met an error of its own while it ran the job on {node}
  fix: Submit the job again, and give the operators the quoted line.
  check: Read slurmd's log on {node} from that time.
  false_positives: [Many of slurmstepd's errors do the job no harm.]
  tests:
    - {events: [{event: job.slurm_error}], expect: fires}
    - {events: [{event: job.launch_failed}], expect: silent}
    - {expect: unknown}

- id: output-not-created
  title: An output file that Slurm could not create
  on: job
  when: {event: job.output_not_created, where: {own: [1]}}
  tag: script-error
  role: fault
  causes: [{tag: launch-failed, within: 5m}, {tag: no-workdir, within: 5m}]
  owner: tenant
  says: "Slurm could not create {path}, so nothing ran: {why}"
  fix: Give `-o` and `-e` a file in a folder that exists and that you may write to, or make the folder before you submit.
  check: List that folder on a compute node.
  false_positives: [A folder that only this node lacks.]
  tests:
    - {events: [{event: job.output_not_created, own: 1, path: /a/b/c, why: it is a folder}], expect: fires,
       says: "Slurm could not create /a/b/c, so nothing ran: it is a folder"}
    - {events: [{event: job.output_not_created, own: 0}], expect: silent}
    - {expect: unknown}

- id: output-not-opened
  title: An output or input file that Slurm could not open
  on: job
  when:
    any:
      - event: job.output_not_created
        where: {own: [0]}
        says: "Slurm could not create {path}, so nothing ran: {why}"
      - {event: slurm.cannot_open}
  tag: no-workdir
  role: suspect
  causes: [{tag: launch-failed, within: 5m}, {tag: workload-failed, scope: job, within: 5m}]
  layer: storage
  owner: tenant
  says: Slurm could not open the output or input file, so nothing ran
  fix: Make the check, then submit the job again.
  check: >-
    See that the folders of `-o` and `-e` exist, that you may write to them and have quota left, and that the file of `-i`
    exists. slurmd's log on the job's first node has the reason.
  shortlist:
    - layer: storage
      owner: provider
      says: the file system may be missing, full or read-only on the job's first node
      check: Run `df` on that folder there.
  false_positives: [A task that was really killed by signal 53.]
  tests:
    - {events: [{event: slurm.cannot_open}], expect: fires}
    - {events: [{event: job.output_not_created, own: 1}], expect: silent}
    - {expect: unknown}
