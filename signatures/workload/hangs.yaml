- defaults: {on: rank}

- id: collective-timeout
  title: A collective that timed out
  when: {event: job.collective_timeout}
  role: symptom
  causes:
    - {tag: exception, within: 1d, after: 5m}
    - {tag: time-limit, scope: job, within: 30d, after: 5m}
    - {tag: cancelled, scope: job, within: 30d, after: 5m}
  says: >-
    the ranks waited for a collective that one of them never joined, perhaps busy saving, loading or on another branch
  fix: Make the check, then run the job again.
  check: >-
    Read the output of any rank that did not time out. With NCCL, run with TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and
    TORCH_NCCL_DUMP_ON_TIMEOUT=1, and pass the dumps to `harbor explain`.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes dropped or stalled
      check: Read `ibstat` and the ports' error counters on the job's nodes.
    - layer: gpu
      owner: provider
      says: a GPU hung or was lost, and its rank said nothing
      check: Pass the kernel logs of all the job's nodes to `harbor explain`.
  false_positives: [A save or an evaluation that took longer than the timeout.]
  tests:
    - {events: [{event: job.collective_timeout}], expect: fires}
    - {events: [{event: job.peer_gone}], expect: silent}
    - {expect: unknown}

- id: collective-stuck
  title: A collective that every rank joined
  when: {event: job.collective_stuck}
  tag: collective-timeout
  role: suspect
  layer: network
  says: every rank joined the collective alike and none finished, so the transport may have stalled
  fix: Make the check, then run the job again.
  check: Read `ibstat` and the ports' error counters on the job's nodes.
  shortlist:
    - layer: gpu
      owner: provider
      says: a GPU hung or was lost, and its rank said nothing
      check: Pass the kernel logs of all the job's nodes to `harbor explain`.
  false_positives: [A kernel that is merely very slow.]
  tests:
    - {events: [{event: job.collective_stuck}], expect: fires}
    - {events: [{event: job.rank_absent}], expect: silent}
    - {expect: unknown}

- id: rank-absent
  title: A rank that never joined
  when:
    any:
      - event: job.rank_absent
        where: {dump: [idle]}
        says: "the program stopped in {ranks} and never issued the operation that the others waited in"
      - event: job.rank_absent
        where: {dump: [none]}
        says: "the others waited for {ranks}, which left no dump and may have died"
      - event: job.rank_absent
        besides: {dump: [idle, none]}
  role: suspect
  causes:
    - {tag: collective-timeout, within: 1d, lead: 1d} # dumps are in UTC, and a log may not be
    - peer-gone
  says: "{ranks} never joined the collective that the others waited in"
  fix: Make the check, then run the job again.
  check: >-
    Read the last output of {ranks}, or the stack with `py-spy dump`. Look for a save, a slow load, a lock, or a branch
    that the other ranks did not take.
  shortlist:
    - layer: gpu
      owner: provider
      says: the GPU or node of {ranks} hung, and the program waited for it
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives:
    - A rank whose dump was written just before it got there.
    - A rank that waits for another where the dump cannot show it, as in a Gloo send or receive, or in making a group.
  tests:
    - {events: [{event: job.rank_absent}], expect: fires}
    - {events: [{event: job.rank_absent, dump: idle}], expect: fires}
    - {events: [{event: job.rank_absent, dump: none}], expect: fires}
    - {events: [{event: job.collective_stuck}], expect: silent}
    - {expect: unknown}

- id: rank-gpu-stopped
  title: A rank whose GPU stopped
  when: {event: job.gpu_stopped}
  tag: gpu-stopped
  role: suspect
  causes:
    - {tag: collective-timeout, within: 1d, lead: 1d} # dumps are in UTC, and a log may not be
    - peer-gone
  layer: gpu
  says: "the GPU of {ranks} stopped: work was enqueued there and never completed, and the other ranks waited"
  fix: Make the check, then run the job again.
  check: >-
    Pass the kernel log from where {ranks} ran to `harbor explain`, or run `harbor check` there. An Xid tells whether
    the GPU failed or a kernel did.
  shortlist:
    - layer: workload
      owner: tenant
      says: a kernel of the program's crashed or never ended on {ranks}
      check: Look for a CUDA error in the output of {ranks}. Run with CUDA_LAUNCH_BLOCKING=1 to find the kernel.
  false_positives:
    - Dumps that were taken while the job was running well.
    - A link that failed in the last step of a collective, so that only one rank did not finish it.
  tests:
    - {events: [{event: job.gpu_stopped}], expect: fires}
    - {events: [{event: job.rank_absent}], expect: silent}
    - {expect: unknown}

- id: collective-deadlock
  title: Ranks that waited for each other
  when: {event: job.collective_deadlock}
  role: suspect
  causes:
    - {tag: collective-timeout, within: 1d, lead: 1d} # dumps are in UTC, and a log may not be
    - peer-gone
  says: "{ranks} issued operations in an order that left the ranks waiting for each other"
  fix: Issue the operations of different groups in the same order on every rank.
  check: >-
    Compare the calls that the quoted ranks made. Every rank must use its groups in the same order, and two ranks that
    exchange tensors must not both send first or both receive first; `batch_isend_irecv` does both at once.
  false_positives: [A rank that posted a receive ahead of time and then stopped for another reason.]
  tests:
    - {events: [{event: job.collective_deadlock}], expect: fires}
    - {events: [{event: job.collective_stuck}], expect: silent}
    - {expect: unknown}
