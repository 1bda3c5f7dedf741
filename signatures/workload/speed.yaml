- id: slowdown
  title: A slowdown that no reading explains
  on: job
  when:
    any:
      - event: job.slowdown
        where: {watched: [1], gpus: [work]}
        says: its GPUs work as hard as before, so the loss of {change} is more work in each step, by its code, data or settings
      - event: job.slowdown
        where: {watched: [1], gpus: [idle]}
        says: its GPUs idle for the {change} that it lost, and no reading explains that, which leaves its code, data or settings
      - {event: job.slowdown, where: {watched: [1]}}
  role: suspect
  slows: {gpus: null}
  fallback: true
  says: no reading explains the loss of {change}, which leaves the job's code, data or settings
  fix: Compare its code, data and settings with the faster run's.
  check: Compare its code, data and settings with the faster run's, or profile a few steps.
  false_positives: [Runs with one name and shape that do different work. Give them different names.]
  tests:
    - {events: [{event: job.slowdown, watched: 1}], expect: fires}
    - {events: [{event: job.slowdown, watched: 0}], expect: silent}
    - {expect: unknown}

- id: slowdown-unwatched
  title: A slowdown on hardware that was not observed
  on: job
  when: {event: job.slowdown, where: {watched: [0]}}
  tag: slowdown
  role: suspect
  slows: {gpus: null}
  fallback: true
  hardware: false
  layer: gpu
  says: one slow GPU would hold back every rank by {change}, and no reading covers them all
  fix: Make the check, and leave the slow node out.
  check: Run `harbor check` on the job's nodes while it runs, or run the job on each half of them.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes is slow or erring
      check: Compare `ibstat` and the ports' error counters of the job's nodes.
    - layer: workload
      owner: tenant
      says: the job's code, data or settings changed
      check: Compare them with the faster run's, or profile a few steps.
  false_positives: [Runs with one name and shape that do different work. Give them different names.]
  tests:
    - {events: [{event: job.slowdown, watched: 0}], expect: fires}
    - {events: [{event: job.slowdown, watched: 1}], expect: silent}
    - {expect: unknown}

- id: job-hung
  title: A hang
  on: [job, node]
  when:
    any:
      - event: job.stalled
        where: {located: [1]}
        says: the job has made no progress for {lasted}; {node} {how}
      - {event: job.stalled}
  tag: collective-timeout
  role: symptom
  causes:
    - {tag: time-limit, scope: job, within: 30d}
    - {tag: cancelled, scope: job, within: 30d}
    - {tag: deadline, scope: job, within: 30d}
    - {tag: preempted, scope: job, within: 30d}
  says: the job has made no progress for {lasted}
  fix: Cancel it, and start it again from its last checkpoint.
  check: Run `py-spy dump` on its ranks, beginning with those on {node}; the one that is in no collective holds up the rest.
  false_positives: ["A long, silent phase on the CPUs that the job has not had before."]
  tests:
    - {events: [{event: job.stalled, lasted: 4 min}], expect: fires, says: the job has made no progress for 4 min}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: too-few-cpus
  title: Too few CPUs to feed the GPUs
  on: allocation
  tune: {percent_busy: 90}
  when:
    lasted:
      above: cpu.busy_share
      limit: $percent_busy
      while: &waiting
        any:
          - {below: job.gpu_utilization, limit: 88}
          - {below: job.gpu_utilization, limit: expected, scale: 0.97} # of what it was at the full speed
    at_least: 2m
  shows: [job.gpu_utilization, cpu.count]
  tag: own-cpus
  role: suspect
  slows: true
  causes:
    - {tag: cpu-pressure, scope: node, within: 1d, lead: 1d}
    - {tag: fewer-cpus, scope: job, within: 30d, lead: 30d}
  proven_by: [slowdown]
  says: the job's {cpu_count} CPUs on {node} are {value} busy while its GPUs wait
  fix: Ask for more with `--cpus-per-task`, and give the data loaders as many workers.
  check: Run it again with twice the CPUs.
  false_positives: [A job that is meant to compute on the CPUs.]
  tests:
    - {readings: {cpu.busy_share: [99], job.gpu_utilization: [55]}, expect: fires}
    - {readings: {cpu.busy_share: [40], job.gpu_utilization: [55]}, expect: silent}
    - {readings: {cpu.busy_share: [99], job.gpu_utilization: [98]}, expect: unknown} # NCCL's threads spin

- id: fewer-cpus
  title: Fewer CPUs than its faster runs had
  on: job
  when: {event: job.fewer_cpus}
  role: suspect
  slows: {only: true, gpus: null}
  causes: [{tag: cpu-pressure, scope: job, within: 30d, lead: 30d}]
  proven_by: [cpu-pressure]
  says: the job has {cpus} CPUs where its faster runs had {before}, which may be too few for its data loaders
  fix: Ask for as many as before with `--cpus-per-task`.
  check: Run it again with as many CPUs as before.
  false_positives: [A job that never needed them.]
  tests:
    - {events: [{event: job.fewer_cpus}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: wrong-numa-node
  title: CPUs on another NUMA node than the GPUs
  on: allocation
  when: {event: job.far_from_its_gpus}
  tag: numa
  role: suspect
  slows: {gpus: null}
  proven_by: [slowdown]
  says: on {node} the job's CPUs are on NUMA node {numa} and its GPUs on {gpus_numa}
  fix: Add `--gres-flags=enforce-binding`. It needs `Cores=` in gres.conf, or `AutoDetect=nvml`.
  check: Run it again with `--gres-flags=enforce-binding`.
  false_positives: [A job that moves little data to its GPUs.]
  tests:
    - {events: [{event: job.far_from_its_gpus}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: small-file-storm
  title: A storm of small files
  on: mount
  tune: {a_second: 2000}
  when: {lasted: {above: storage.lookup_rate, limit: $a_second, while: *waiting}, at_least: 2m}
  shows: [job.gpu_utilization]
  tag: small-files
  role: suspect
  slows: true
  causes:
    - {tag: storage-slow, scope: job, within: 5m, lead: 2m, during: true}
    - {tag: storage-starves, scope: job, within: 5m, lead: 2m, during: true}
    - {tag: file-server-slow, scope: job, within: 5m, lead: 2m, during: true}
  proven_by: [slowdown]
  says: the job opens or looks up files of {device} at {value} on {node}, while its GPUs wait
  fix: Pack the files into large shards, or copy them to the node's own drive first.
  check: Count the job's `openat` calls with `strace -c -f`.
  false_positives: [Another program on the node that walks the file system.]
  tests:
    - {readings: {storage.lookup_rate: [15000], job.gpu_utilization: [50]}, expect: fires}
    - {readings: {storage.lookup_rate: [40], job.gpu_utilization: [50]}, expect: silent}
    - {readings: {storage.lookup_rate: [15000]}, expect: unknown}

- id: nccl-over-tcp
  title: NCCL over TCP in place of the fabric
  on: job
  when:
    any:
      - {event: job.sockets}
      - event: job.fabric_unused # proves nothing, so this is only ever a suspect
        says: its RDMA adapters are up and carry next to nothing, where its earlier runs sent {before}; NCCL may be using TCP
  tag: sockets
  role: suspect
  slows: {gpus: spin}
  proven_by: [slowdown]
  layer: framework
  says: NCCL sends between the nodes over TCP sockets, and not over their RDMA adapters
  fix: Unset NCCL_IB_DISABLE and check NCCL_IB_HCA. In a container, pass /dev/infiniband in and install rdma-core.
  check: Run it with NCCL_DEBUG=INFO, and read the lines that begin with NET/IB.
  false_positives: [A job whose nodes exchange little.]
  tests:
    - {events: [{event: job.sockets}], expect: fires}
    - {events: [{event: job.fabric_unused}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}
