# What simulation codes, and the libraries that hold their files, report.

- defaults: {on: rank}

- id: simulation-unstable
  title: A simulation that became unstable
  when: {event: job.unstable}
  tag: unstable
  role: fault
  causes: [{tag: crash, within: 5m}, {tag: instability-warning, scope: job, within: 1d, lead: 1d}]
  says: the simulation became unstable, and the program stopped for it
  fix: >-
    Shorten the time step, and check the starting state: minimize and equilibrate a molecular system, or check a mesh
    and its boundary conditions. Suspect a node only if the same input runs well on others.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: ["Rarely, a GPU that computes wrongly without an error."]
  tests:
    - {events: [{event: job.unstable}], expect: fires}
    - {events: [{event: job.instability_warning}], expect: silent}
    - {expect: unknown}

- id: simulation-near-unstable
  title: A time step that was too long
  when: {event: job.instability_warning}
  tag: instability-warning
  role: suspect
  causes: [{tag: crash, within: 1h}]
  says: the model warned that its time step is too long for the flow, which often ends in a crash
  fix: Make the check, then run the job again.
  check: Restart from before the first warning with a shorter time step.
  false_positives: [A few warnings that the model rode out.]
  tests:
    - {events: [{event: job.instability_warning}], expect: fires}
    - {events: [{event: job.unstable}], expect: silent}
    - {expect: unknown}

- id: solver-failed
  title: A calculation that did not converge
  when: {event: job.not_converged}
  role: fault
  causes: [{tag: crash, within: 5m}]
  says: the calculation did not converge, or its solver broke down, and the program stopped for it
  fix: >-
    Check the geometry and the starting guess. Then allow more iterations, or choose a more robust algorithm or
    mixing.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A faulty build of a linear algebra library.]
  tests:
    - {events: [{event: job.not_converged}], expect: fires}
    - {events: [{event: job.unstable}], expect: silent}
    - {expect: unknown}

- id: fft-plan-failed
  title: An FFT that could not be planned on the GPU
  when: {event: job.fft_plan}
  tag: fft-plan
  role: suspect
  says: "{device} could not plan an FFT on its GPU, most often for want of GPU memory"
  fix: Make the check, then run the job again.
  check: Watch the GPU's memory with `nvidia-smi` as the job starts, and try more GPUs or one rank for each.
  shortlist:
    - layer: gpu
      owner: provider
      says: the GPU or its driver had failed
      check: Pass the kernel log of {node} from that time to `harbor explain`.
  false_positives: [A GPU that had already failed.]
  tests:
    - {events: [{event: job.fft_plan}], expect: fires}
    - {events: [{event: job.gpu_oom}], expect: silent}
    - {expect: unknown}

- id: file-transfer-failed
  title: A failed read or write with no reason given
  when: {event: job.write_failed}
  tag: io-symptom
  role: suspect
  layer: storage
  owner: tenant
  says: >-
    {device} could not write or read a file, and does not say why; a quota or disk may be full, or the file damaged
  fix: Make the check, then run the job again.
  check: >-
    Check the quota and the free space where the job writes, scratch included, and whether another program can open
    the file.
  shortlist:
    - layer: storage
      owner: provider
      says: a drive or file server failed
      check: Pass the kernel log of {node} from that time to `harbor explain`.
  false_positives: [A file that two jobs wrote at once.]
  tests:
    - {events: [{event: job.write_failed}], expect: fires}
    - {events: [{event: job.quota}], expect: silent}
    - {expect: unknown}

- id: file-locked
  title: An HDF5 file that could not be locked
  when: {event: job.file_locked}
  role: suspect
  says: "{device} could not lock an HDF5 file; another process may have it open"
  fix: Make the check, then run the job again.
  check: Look for another rank or job that has the file open. If there is none, set HDF5_USE_FILE_LOCKING=FALSE.
  shortlist:
    - layer: storage
      owner: provider
      says: the file system is mounted without locks
      check: Try `flock` on a file there, on {node}.
  false_positives: [A lock that a killed job left behind.]
  tests:
    - {events: [{event: job.file_locked}], expect: fires}
    - {events: [{event: job.io_error}], expect: silent}
    - {expect: unknown}
