# MPI, and the fabric libraries under it.

- defaults: {on: rank, layer: framework}

- id: mpi-misuse
  title: A wrong MPI call
  when: {event: job.mpi_misuse}
  role: fault
  layer: workload
  says: the program made an MPI call with wrong arguments, or at the wrong time
  fix: >-
    Check the call that the output names; a truncated message means that sender and receiver disagree on its size. Run
    with the MPI library that the program was built with, and a number of ranks that its input allows.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: ["Rarely, a fault in the MPI library's own collectives."]
  tests:
    - {events: [{event: job.mpi_misuse}], expect: fires}
    - {events: [{event: job.mpi_error}], expect: silent}
    - {expect: unknown}

- id: wrong-pmi
  title: An MPI library that cannot talk to srun
  when: {event: job.wrong_pmi}
  role: fault
  causes: [mpi-start]
  says: the job's MPI library was not built for the way in which it was started
  fix: >-
    Pass a type that `srun --mpi=list` shows, such as `--mpi=pmix`, or start the program with `mpirun`, or load the
    site's own MPI.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A site's MPI module that was built without Slurm's PMI.]
  tests:
    - {events: [{event: job.wrong_pmi}], expect: fires}
    - {events: [{event: job.mpi_start}], expect: silent}
    - {expect: unknown}

- id: mpi-without-gpu-support
  title: A program linked without Cray's GPU transport
  when: {event: job.no_gpu_transport}
  tag: wrong-pmi
  role: fault
  causes: [mpi-start]
  says: the job asked Cray MPICH for GPU support, and the program was not linked with the library for it
  fix: >-
    Build it again with the site's `craype-accel` module loaded, or set MPICH_GPU_SUPPORT_ENABLED=0 if it passes no
    GPU memory to MPI.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A site whose default modules set that variable.]
  tests:
    - {events: [{event: job.no_gpu_transport}], expect: fires}
    - {events: [{event: job.mpi_start}], expect: silent}
    - {expect: unknown}

- id: mpi-did-not-start
  title: MPI that did not start
  when: {event: job.mpi_start}
  tag: mpi-start
  role: suspect
  says: MPI could not start; its library, launcher and transport settings may not fit each other or the nodes
  fix: Make the check, then run the job again.
  check: >-
    Run a two-rank MPI test on the same nodes with the same modules. Compare `srun --mpi`, and the OMPI_MCA, I_MPI,
    UCX and FI variables, with the site's advice.
  shortlist:
    - layer: network
      owner: provider
      says: a node's adapter is down, or the nodes cannot reach each other
      check: Run `ibstat` or `fi_info` on each of the job's nodes.
  false_positives: [A rank that died of something else while the others started.]
  tests:
    - {events: [{event: job.mpi_start}], expect: fires}
    - {events: [{event: job.mpi_misuse}], expect: silent}
    - {expect: unknown}

- id: mpi-error
  title: An error passed on by MPI
  when: {event: job.mpi_error}
  tag: peer-gone
  role: symptom
  says: an MPI call failed, most often because another rank had died
  fix: Make the check, then run the job again.
  check: Find the first error of any rank; some programs write it to a file of their own.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes dropped or stalled
      check: Read the ports' state and error counters on the job's nodes.
  false_positives: [It never names a cause.]
  tests:
    - {events: [{event: job.mpi_error}], expect: fires}
    - {events: [{event: job.mpi_misuse}], expect: silent}
    - {expect: unknown}

- id: libfabric-error
  title: A transfer that failed in libfabric
  when: {event: job.ofi_error}
  tag: fabric-symptom
  role: suspect
  layer: network
  says: "{device} could not complete a transfer over the fabric; the peer's node or the path to it may be at fault"
  fix: Make the check, then run the job again.
  check: >-
    Find the peer that the quoted line names, and read the kernel log and the adapter's counters at both ends. On EFA,
    if it fails from the first step, check the security group.
  shortlist:
    - layer: workload
      owner: tenant
      says: the rank at the other end had died
      check: Read the output of the ranks at the other end.
  false_positives: ["A remote rank that died, on a sound fabric."]
  tests:
    - {events: [{event: job.ofi_error}], expect: fires}
    - {events: [{event: job.mpi_error}], expect: silent}
    - {expect: unknown}

- id: fabric-queues-exhausted
  title: Slingshot queues that ran out
  when: {event: job.fabric_queues}
  tag: fabric-queues
  role: suspect
  causes: [{tag: fabric-symptom, within: 5m}]
  says: "{device} had more messages outstanding than its Slingshot adapter was set to hold"
  fix: Make the check, then run the job again.
  check: Set FI_CXI_RX_MATCH_MODE=hybrid, or raise FI_CXI_DEFAULT_CQ_SIZE, as the quoted line asks.
  false_positives: [A queue that filled because the fabric had stalled.]
  tests:
    - {events: [{event: job.fabric_queues}], expect: fires}
    - {events: [{event: job.ofi_error}], expect: silent}
    - {expect: unknown}

- id: arithmetic-trap
  title: A floating-point exception
  when: {event: job.arithmetic_trap}
  tag: crash
  role: suspect
  layer: workload
  says: "{device} stopped at a division by zero, an overflow or an invalid operation"
  fix: Make the check, then run the job again.
  check: Find the line in the backtrace, with a build that has debugging symbols, and check the input that reaches it.
  false_positives: [A count of devices that is zero because of a fault of the node.]
  tests:
    - {events: [{event: job.arithmetic_trap}], expect: fires}
    - {events: [{event: job.segfault}], expect: silent}
    - {expect: unknown}

- id: illegal-instruction
  title: An illegal instruction
  when: {event: job.wrong_cpu}
  tag: crash
  role: suspect
  layer: workload
  says: "{device} died of an illegal instruction; the program may be built for a newer processor than that of {node}"
  fix: Make the check, then run the job again.
  check: Compare the flags that it was built with, such as `-march=native`, with `lscpu` on {node}.
  false_positives: [A program that traps on purpose.]
  tests:
    - {events: [{event: job.wrong_cpu}], expect: fires}
    - {events: [{event: job.segfault}], expect: silent}
    - {expect: unknown}
