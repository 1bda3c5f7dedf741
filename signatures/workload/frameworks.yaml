- defaults: {on: rank}

- id: bad-kernel-launch
  title: A kernel launch that the GPU does not allow
  when: {event: job.bad_launch}
  tag: gpu-program
  role: fault
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}]
  says: >-
    {device} launched a kernel with sizes that this GPU does not allow, or made a call that is not allowed while a
    graph is captured
  fix: >-
    Look for an empty or very large tensor at that call, or lower the kernel's block size. For an error of capture,
    run without CUDA graphs.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A trial launch of an autotuner.]
  tests:
    - {events: [{event: job.bad_launch}], expect: fires}
    - {events: [{event: job.gpu_call_failed}], expect: silent}
    - {expect: unknown}

- id: kv-cache-too-small
  title: Too little GPU memory for the KV cache
  when: {event: job.kv_cache}
  tag: gpu-out-of-memory
  role: fault
  says: the model's weights leave {device} too little GPU memory for the KV cache
  fix: >-
    Lower the longest context or the batch size, raise the server's share of GPU memory, or spread the model over more
    GPUs.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A process of an earlier job that still holds GPU memory.]
  tests:
    - {events: [{event: job.kv_cache}], expect: fires}
    - {events: [{event: job.gpu_oom}], expect: silent}
    - {expect: unknown}

- id: extension-not-built
  title: GPU code that could not be compiled
  when: {event: job.build_failed}
  tag: wrong-build
  role: fault
  causes: [exception]
  layer: framework
  says: >-
    {device} could not compile its GPU code, as the compiler or toolkit that it needs is missing or of another version
  fix: >-
    Load a compiler, and the CUDA or ROCm toolkit that the framework was built with, or install a build that needs
    none.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A module folder that is not mounted on one node.]
  tests:
    - {events: [{event: job.build_failed}], expect: fires}
    - {events: [{event: job.wrong_build}], expect: silent}
    - {expect: unknown}

- id: damaged-checkpoint
  title: A checkpoint that is cut short or damaged
  when: {event: job.bad_checkpoint}
  role: fault
  causes: [exception]
  says: "{device} was given a checkpoint that is incomplete, or not of that format"
  fix: Go back to an earlier checkpoint, or download it again. A job that is stopped while saving leaves such a file.
  check: Compare the file's size with that of a sound one, and load it on another node.
  false_positives: [A file that a failing file server damaged.]
  tests:
    - {events: [{event: job.bad_checkpoint}], expect: fires}
    - {events: [{event: job.io_error}], expect: silent}
    - {expect: unknown}

- id: miopen-cache
  title: MIOpen's cache that could not be opened
  when: {event: job.miopen_cache}
  role: suspect
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}]
  layer: framework
  says: MIOpen on {device} could not use its database, as when many ranks share one on a network file system
  fix: Point MIOPEN_USER_DB_PATH and MIOPEN_CUSTOM_CACHE_DIR at a folder on each node's own disk.
  check: See where that database is, and whether the job can write there.
  shortlist:
    - layer: storage
      owner: provider
      says: the file system that holds it was not answering
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [A full or read-only home folder.]
  tests:
    - {events: [{event: job.miopen_cache}], expect: fires}
    - {events: [{event: job.gpu_call_failed}], expect: silent}
    - {expect: unknown}

- id: shared-memory-not-created
  title: Shared memory that could not be created
  when: {event: job.shm_not_created}
  tag: shm-segment
  role: suspect
  causes: [exception]
  says: NCCL on {device} could not create a file in /dev/shm, which may be too small
  fix: Make the check, then run the job again.
  check: Run `df /dev/shm` inside the job. A container needs `--shm-size` or `--ipc=host`.
  shortlist:
    - layer: host
      owner: provider
      says: /dev/shm on {node} is full of what earlier jobs left, or cannot be written
      check: List /dev/shm on {node}.
  false_positives: [Files that an earlier job left in /dev/shm.]
  tests:
    - {events: [{event: job.shm_not_created}], expect: fires}
    - {events: [{event: job.shared_memory}], expect: silent}
    - {expect: unknown}

- id: shared-memory-gone
  title: Shared memory that went missing
  when: {event: job.shm_gone}
  tag: shm-segment
  role: suspect
  causes: [exception]
  hardware: false
  layer: host
  says: >-
    a file that another rank made in /dev/shm was gone when {device} came to it; something on {node} may clear that
    folder
  fix: Make the check, then run the job again.
  check: Look on {node} for RemoveIPC=yes in logind.conf, and for an Epilog that empties /dev/shm while other jobs run.
  shortlist:
    - layer: framework
      owner: tenant
      says: the rank that made it had died, the ranks do not share one /dev/shm, or NCCL removed it too early
      check: Read the other ranks' first errors. Try a newer NCCL, or NCCL_SHM_DISABLE=1.
  false_positives: [A rank that had already died and removed its file.]
  tests:
    - {events: [{event: job.shm_gone}], expect: fires}
    - {events: [{event: job.shared_memory}], expect: silent}
    - {expect: unknown}

- id: loader-timeout
  title: A data loader that timed out
  when: {event: job.loader_timeout}
  tag: io-symptom
  role: suspect
  causes: [{tag: collective-timeout, within: 1h, lead: 1h}]
  says: the data loader of {device} gave no batch in time; a worker may be stuck, or its timeout too short
  fix: Make the check, then run the job again.
  check: Read a worker's stack with `py-spy dump` while it waits.
  shortlist:
    - layer: storage
      owner: provider
      says: the file system that holds the data was not answering
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [A first batch that is slow to make.]
  tests:
    - {events: [{event: job.loader_timeout}], expect: fires}
    - {events: [{event: job.collective_timeout}], expect: silent}
    - {expect: unknown}
