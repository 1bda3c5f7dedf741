- defaults:
    on: rank
    check: Run the job on other nodes. If it fails there too, the cause is its own.

- id: gpu-out-of-memory
  title: Running out of GPU memory
  when: {event: job.gpu_oom}
  role: fault
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}]
  says: "{device} ran out of GPU memory"
  fix: >-
    Lower the batch size or the sequence or context length, or spread the model over more GPUs. If another process
    held the memory, the quoted line says so.
  false_positives: [A process of an earlier job that still holds GPU memory.]
  tests:
    - {events: [{event: job.gpu_oom}], expect: fires}
    - {events: [{event: job.host_oom}], expect: silent}
    - {expect: unknown}

- id: device-assert
  title: A failed assertion in a GPU kernel
  when: {event: job.device_assert}
  tag: gpu-program
  role: fault
  causes:
    - {tag: application-xid, within: 5m, lead: 5m}
    - {tag: cuda-unknown, within: 5m, lead: 1m}
    - {tag: gpu-program, within: 5m}
  says: "{device} tripped an assertion on the GPU, most often an index out of range"
  fix: >-
    Check labels and token ids against the sizes of the model. CUDA_LAUNCH_BLOCKING=1 (on AMD, AMD_SERIALIZE_KERNEL=3)
    shows the line.
  false_positives: ["Rarely, data that a faulty GPU corrupted."]
  tests:
    - {events: [{event: job.device_assert}], expect: fires}
    - {events: [{event: job.ecc}], expect: silent}
    - {expect: unknown}

- id: illegal-access
  title: An illegal operation in a GPU kernel
  when: {event: job.illegal_access}
  tag: gpu-program
  role: fault
  causes: [{tag: application-xid, within: 5m, lead: 5m}, {tag: cuda-unknown, within: 5m, lead: 1m}]
  says: a kernel of {device} used an illegal address or instruction
  fix: >-
    Run with CUDA_LAUNCH_BLOCKING=1 or under compute-sanitizer to find the kernel (on AMD, AMD_SERIALIZE_KERNEL=3 or
    rocgdb). Suspect the GPU only if unrelated programs fail on it.
  false_positives: ["Rarely, a faulty GPU; `xid-recurring` watches for that."]
  tests:
    - {events: [{event: job.illegal_access}], expect: fires}
    - {events: [{event: job.ecc}], expect: silent}
    - {expect: unknown}

- id: host-allocation-failed
  title: Running out of host memory
  when: {event: job.host_oom}
  role: fault
  causes: [{tag: killed, within: 5m}]
  says: "{device} could not get more host memory"
  fix: Ask for more with `--mem`, or use less, say with fewer data-loader workers.
  false_positives: [A neighbour job that took the node's memory.]
  tests:
    - {events: [{event: job.host_oom}], expect: fires}
    - {events: [{event: job.gpu_oom}], expect: silent}
    - {expect: unknown}

- id: shared-memory-full
  title: Running out of shared memory
  when: {event: job.shared_memory}
  role: fault
  causes:
    - {tag: crash, within: 5m, lead: 5m}
    - {tag: disk-full, scope: job, within: 5m, lead: 5m}
    - {tag: shm-segment, scope: job, within: 5m, lead: 5m}
    - {tag: killed, within: 5m, lead: 5m}
  says: "{device} ran out of shared memory (/dev/shm)"
  fix: Give the container more (`--shm-size`, or `--ipc=host`), or use fewer data-loader workers.
  false_positives: [Files that an earlier job left in /dev/shm.]
  tests:
    - {events: [{event: job.shared_memory}], expect: fires}
    - {events: [{event: job.bus_error}], expect: silent}
    - {expect: unknown}

- id: loader-bus-error
  title: A data loader without shared memory
  # A failing drive or file server gives the same message, and explains it where its log is at hand.
  when: {event: job.loader_bus_error}
  tag: crash
  role: fault
  causes: [{tag: crash, within: 5m, lead: 5m}]
  says: a data-loader worker of {device} died of a bus error, which PyTorch puts down to a full /dev/shm
  fix: Give the container more (`--shm-size`, or `--ipc=host`), or use fewer data-loader workers.
  false_positives: [A mapped file whose server went away.]
  tests:
    - {events: [{event: job.loader_bus_error}], expect: fires}
    - {events: [{event: job.bus_error}], expect: silent}
    - {expect: unknown}

- id: disk-quota
  title: A full disk quota
  when: {event: job.quota}
  role: fault
  causes: [{tag: io-symptom, within: 5m, lead: 1m}]
  layer: storage
  owner: tenant
  says: "{device} went over a disk quota"
  fix: Delete old checkpoints or caches, or write elsewhere. The quota may be on the number of files.
  false_positives: [A group's quota that others have filled.]
  tests:
    - {events: [{event: job.quota}], expect: fires}
    - {events: [{event: job.io_error}], expect: silent}
    - {expect: unknown}

- id: disk-full
  title: A full disk
  when: {event: job.disk_full}
  role: fault
  causes: [{tag: io-symptom, within: 5m, lead: 1m}]
  layer: storage
  owner: tenant
  says: "{device} found no space left where it was writing"
  fix: >-
    Free space there, or write elsewhere; TMPDIR and cache folders fill first. If others filled it, tell the
    operators.
  false_positives: [A shared file system that others have filled.]
  tests:
    - {events: [{event: job.disk_full}], expect: fires}
    - {events: [{event: job.quota}], expect: silent}
    - {expect: unknown}

- id: open-file-limit
  title: The limit on open files
  when: {event: job.open_files}
  role: fault
  says: "{device} had too many files open"
  fix: Raise `ulimit -n` in the script, close files, or use fewer data-loader workers.
  false_positives: [A limit that the site has set too low.]
  tests:
    - {events: [{event: job.open_files}], expect: fires}
    - {events: [{event: job.quota}], expect: silent}
    - {expect: unknown}

- id: collective-mismatch
  title: Ranks that called different collectives
  when: {event: job.collective_mismatch}
  role: fault
  says: the ranks did not make the same collective calls with the same shapes
  fix: >-
    Make every rank take the same path: look for branches on the rank or the data, uneven batches and unused
    parameters. TORCH_DISTRIBUTED_DEBUG=DETAIL names the call.
  false_positives: [A rank that skipped a step after an error of its own.]
  tests:
    - {events: [{event: job.collective_mismatch}], expect: fires}
    - {events: [{event: job.collective_timeout}], expect: silent}
    - {expect: unknown}

- id: wrong-interface
  title: A network setting that does not fit the nodes
  when: {event: job.bad_interface}
  role: fault
  layer: framework
  says: the job could not find the network interface or transport that it was told to use
  fix: Compare NCCL_SOCKET_IFNAME, GLOO_SOCKET_IFNAME, NCCL_NET and UCX_NET_DEVICES with `ip addr` on the nodes.
  false_positives: [An interface that is down or missing on one node.]
  tests:
    - {events: [{event: job.bad_interface}], expect: fires}
    - {events: [{event: job.ib_retries}], expect: silent}
    - {expect: unknown}

- id: wrong-rendezvous
  title: A wrong rendezvous setting
  when: {event: job.bad_rendezvous}
  role: fault
  causes: [{tag: rendezvous, scope: job, within: 1h, lead: 1h}]
  layer: framework
  says: "{device} could not set up the rendezvous with the address and port that it was given"
  fix: >-
    Start the ranks with a launcher such as torchrun. Set MASTER_ADDR to the first node, and take the port from the job
    id so that two jobs do not collide.
  false_positives: [A port that another job holds.]
  tests:
    - {events: [{event: job.bad_rendezvous}], expect: fires}
    - {events: [{event: job.peer_gone}], expect: silent}
    - {expect: unknown}

- id: wrong-devices
  title: Ranks given the wrong GPUs
  when: {event: job.wrong_devices}
  role: fault
  layer: framework
  says: "{device} asked for a GPU that it does not have, or that another rank has"
  fix: Start as many ranks on each node as it has GPUs, and choose each one's device by its local rank.
  false_positives: [A GPU that is missing from the node.]
  tests:
    - {events: [{event: job.wrong_devices}], expect: fires}
    - {events: [{event: job.no_gpu}], expect: silent}
    - {expect: unknown}

- id: wrong-build
  title: A build that does not fit the GPU or driver
  when: {event: job.wrong_build}
  role: fault
  causes: [{tag: gpu-symptom, within: 5m, lead: 5m}, {tag: cuda-unknown, within: 5m, lead: 1m}]
  layer: framework
  says: the job's libraries were not built for this GPU or driver, or for each other
  fix: >-
    Install one build for all ranks, made for this GPU's architecture and for the node's CUDA or ROCm version. See that
    no module or LD_LIBRARY_PATH puts other GPU libraries first, and that a container is given the node's driver.
  false_positives: [A driver that the site has just changed.]
  tests:
    - {events: [{event: job.wrong_build}], expect: fires}
    - {events: [{event: job.driver_mismatch}], expect: silent}
    - {expect: unknown}

- id: numerical-failure
  title: A loss that overflowed or became NaN
  when: {event: job.nan}
  role: fault
  causes: [{tag: nan-loss, scope: job, within: 1d, lead: 1d}]
  says: the model's values overflowed or became NaN, and the program stopped for it
  fix: >-
    Go back to an earlier checkpoint with a lower learning rate or gradient clipping, or use bf16. Suspect a GPU only
    if it is always the same rank, on any data.
  false_positives: ["Rarely, a GPU that computes wrongly without an error."]
  tests:
    - {events: [{event: job.nan}], expect: fires}
    - {events: [{event: job.nan_loss}], expect: silent}
    - {expect: unknown}
