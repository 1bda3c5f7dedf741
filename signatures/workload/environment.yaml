# What a job needs before its program starts: modules, a container, a licence.

- defaults: {on: rank}

- id: environment-not-loaded
  title: A module or environment that did not load
  when: {event: job.no_environment}
  tag: script-error
  role: fault
  says: a module or conda environment did not load, so the job lacks a program or library
  fix: >-
    Correct the `module load` or `conda activate` that failed; `module avail` and `conda env list` give the names. In
    a batch script, source conda's `etc/profile.d/conda.sh` first.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [Modules on a file system that is not mounted on one node.]
  tests:
    - {events: [{event: job.no_environment}], expect: fires}
    - {events: [{event: job.script_error}], expect: silent}
    - {expect: unknown}

- id: container-refused
  title: A container image or mount that is wrong
  when: {event: job.bad_container}
  tag: script-error
  role: fault
  says: the container's image, or a path to mount in it, was not found or may not be used
  fix: >-
    Check the name, tag or path in the quoted line, and the credentials for the registry. With pyxis and enroot, a `#`
    follows the registry, as in `REGISTRY#IMAGE:TAG`.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [An image on a file system that is not mounted on one node.]
  tests:
    - {events: [{event: job.bad_container}], expect: fires}
    - {events: [{event: job.container_failed}], expect: silent}
    - {expect: unknown}

- id: container-did-not-start
  title: A container that could not start
  when: {event: job.container_failed}
  tag: container-failed
  role: suspect
  hardware: false
  layer: host
  says: the job's container could not be fetched or set up on {node}
  fix: Submit the job again, and give the operators the quoted line.
  check: Start a small, known image on {node}, and run `nvidia-smi` there outside any container.
  shortlist:
    - layer: workload
      owner: tenant
      says: the image or the container's options do not fit the node
      check: Start the same image with the same options on another node.
  false_positives: [A registry that is down or limits requests.]
  tests:
    - {events: [{event: job.container_failed}], expect: fires}
    - {events: [{event: job.bad_container}], expect: silent}
    - {expect: unknown}

- id: no-licence
  title: A licence that could not be checked out
  when: {event: job.no_licence}
  role: suspect
  hardware: false
  layer: scheduler
  says: the program got no licence; all were in use, or the licence server did not answer
  fix: Make the check, then run the job again.
  check: Run `lmutil lmstat -a` from {node}. If Slurm counts these licences, ask for them with `--licenses`.
  shortlist:
    - layer: workload
      owner: tenant
      says: the job names the wrong licence server, or its owner's other jobs hold the licences
      check: Compare the job's licence variables with the site's module.
  false_positives: [A program that waited and then got one.]
  tests:
    - {events: [{event: job.no_licence}], expect: fires}
    - {events: [{event: job.script_error}], expect: silent}
    - {expect: unknown}
