- defaults: {on: rank}

- id: peer-gone
  title: A rank that went away
  when: {event: job.peer_gone}
  role: symptom
  says: another rank went away, and its own error is not in this output
  fix: Make the check, then run the job again.
  check: Find the output of the rank or node that the quoted line names.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes dropped or stalled
      check: Read `ibstat` and the ports' error counters on the job's nodes.
    - layer: host
      owner: provider
      says: another node died
      check: Pass the kernel logs of all the job's nodes to `harbor explain`.
  false_positives: [A peer that ended in good order.]
  tests:
    - {events: [{event: job.peer_gone}], expect: fires}
    - {events: [{event: job.collective_timeout}], expect: silent}
    - {expect: unknown}

- id: library-error
  title: An error passed on by a library
  when: {any: [{event: job.nccl_error}, {event: job.runtime_error}, {event: job.aftermath}]}
  tag: peer-gone
  role: symptom
  layer: framework
  says: a library passed on an error without its cause
  fix: Make the check, then run the job again.
  check: Run with NCCL_DEBUG=WARN, and read the first warning of any rank.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes dropped or stalled
      check: Read `ibstat` and the ports' error counters on the job's nodes.
  false_positives: [It never names a cause.]
  tests:
    - {events: [{event: job.nccl_error}], expect: fires}
    - {events: [{event: job.exception}], expect: silent}
    - {expect: unknown}

- id: retries-exceeded
  title: Retries on the fabric that ran out
  on: [peer, rank]
  when: {event: job.ib_retries}
  tag: fabric-symptom
  role: suspect
  layer: network
  says: retries ran out on the way to or from {node}; its port, or the path to it, may be at fault
  fix: Make the check, then run the job again.
  check: Run `ibstat` on {node}, read its kernel log, and read the switch port's counters.
  shortlist:
    - layer: workload
      owner: tenant
      says: the rank at the other end had died, or NCCL_IB_HCA or NCCL_IB_GID_INDEX is wrong
      check: >-
        Read the output of the ranks at the other end. If the job fails so from its first step, check those settings.
  false_positives: ["A remote rank that died or hung, on a sound link."]
  tests:
    - {events: [{event: job.ib_retries}], expect: fires}
    - {events: [{event: job.peer_gone}], expect: silent}
    - {expect: unknown}

- id: fabric-error
  title: An error on the fabric
  when: {any: [{event: job.ib_error}, {event: job.unreachable}]}
  tag: fabric-symptom
  role: suspect
  layer: network
  says: "{device} met an error on the network"
  fix: Make the check, then run the job again.
  check: Run `ibstat` on {node}, and nccl-tests between the job's nodes.
  shortlist:
    - layer: framework
      owner: tenant
      says: NCCL chose an adapter or interface that does not reach the other nodes
      check: Run with NCCL_DEBUG=INFO, and compare with the site's NCCL_IB_HCA and NCCL_SOCKET_IFNAME.
  false_positives: [A remote rank that died.]
  tests:
    - {events: [{event: job.ib_error}], expect: fires}
    - {events: [{event: job.peer_gone}], expect: silent}
    - {expect: unknown}

- id: rendezvous-timeout
  title: Ranks that did not find each other
  when: {event: job.rendezvous_timeout}
  tag: rendezvous
  role: suspect
  layer: framework
  says: not all the ranks reached the rendezvous; the address, the port or the number of nodes may be wrong
  fix: Make the check, then run the job again.
  check: Compare MASTER_ADDR, MASTER_PORT and the world size with what was started, and read the first node's output.
  shortlist:
    - layer: network
      owner: provider
      says: a node cannot reach the first one on that port
      check: Try that port from each node with `nc`.
  false_positives: [A rank that was slow to start.]
  tests:
    - {events: [{event: job.rendezvous_timeout}], expect: fires}
    - {events: [{event: job.collective_timeout}], expect: silent}
    - {expect: unknown}

- id: memory-not-registered
  title: Memory that could not be pinned
  when: {event: job.locked_memory}
  tag: locked-memory
  role: suspect
  causes: [{tag: fabric-symptom, within: 5m, lead: 1m}]
  layer: framework
  says: "{device} could not pin memory for the fabric; its limit on locked memory is likely too low"
  fix: Make the check, then run the job again.
  check: "Run `ulimit -l` inside the job: it should be unlimited. In a container, pass `--ulimit memlock=-1`."
  shortlist:
    - layer: host
      owner: provider
      says: slurmd on {node} passes a low limit on locked memory to its jobs
      check: Look for LimitMEMLOCK in slurmd's unit, and PropagateResourceLimitsExcept in slurm.conf.
  false_positives: [A GPUDirect module that is not loaded.]
  tests:
    - {events: [{event: job.locked_memory}], expect: fires}
    - {events: [{event: job.host_oom}], expect: silent}
    - {expect: unknown}

- id: io-error
  title: A read or write that failed
  when: {event: job.io_error}
  tag: io-symptom
  role: suspect
  causes: [exception]
  layer: storage
  says: "{device} could not read or write a file; a drive or file server may have failed"
  fix: Make the check, then run the job again.
  check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  shortlist:
    - layer: workload
      owner: tenant
      says: the file was replaced while it was open, or its disk or quota is full
      check: See whether another job or rank writes that file, and check the quota.
  false_positives: [A file that the job itself removed or replaced.]
  tests:
    - {events: [{event: job.io_error}], expect: fires}
    - {events: [{event: job.quota}], expect: silent}
    - {expect: unknown}

- id: bus-error
  title: A bus error
  when: {event: job.bus_error}
  tag: crash
  role: suspect
  says: "{device} died of a bus error; shared memory (/dev/shm) may have run out"
  fix: Make the check, then run the job again.
  check: Watch `df /dev/shm` while the job runs.
  shortlist:
    - layer: storage
      owner: provider
      says: a file that was mapped into memory could no longer be read
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
    - layer: workload
      owner: tenant
      says: a mapped file or library was changed while the job ran
      check: See whether the data or the environment was written to at that time.
  false_positives: [A mapped file that was cut short.]
  tests:
    - {events: [{event: job.bus_error}], expect: fires}
    - {events: [{event: job.segfault}], expect: silent}
    - {expect: unknown}

- id: killed
  title: A process killed by signal 9
  when: {event: job.killed}
  role: suspect
  says: "{device} was killed by signal 9, most often for want of memory"
  fix: Make the check, then run the job again.
  check: Compare MaxRSS in `sacct` with `--mem`, and look for `Out of memory` in the kernel log of {node}.
  shortlist:
    - layer: scheduler
      owner: tenant
      says: a person or a watchdog killed it
      check: Read the job's state in `sacct`.
  false_positives: ["A kill by a person, or by the launcher after another rank failed."]
  tests:
    - {events: [{event: job.killed}], expect: fires}
    - {events: [{event: job.segfault}], expect: silent}
    - {expect: unknown}

- id: segmentation-fault
  title: A segmentation fault
  when: {event: job.segfault}
  tag: crash
  role: suspect
  says: "{device} crashed in native code"
  fix: Make the check, then run the job again.
  check: >-
    Read the backtrace or the core file; in Python, PYTHONFAULTHANDLER=1 prints one. If it happens on one node only,
    read that node's kernel log.
  false_positives: ["Rarely, faulty host memory."]
  tests:
    - {events: [{event: job.segfault}], expect: fires}
    - {events: [{event: job.killed}], expect: silent}
    - {expect: unknown}

- id: loss-is-nan
  title: A loss that became NaN
  when: {event: job.nan_loss}
  tag: nan-loss
  role: suspect
  says: the loss became NaN
  fix: Make the check, then run the job again.
  check: Find the first such step, and run it again with the same data on other GPUs.
  false_positives: [A step that mixed precision skips on purpose.]
  tests:
    - {events: [{event: job.nan_loss}], expect: fires}
    - {events: [{event: job.nan}], expect: silent}
    - {expect: unknown}
