- defaults: {on: rank}

- id: peer-access-failed
  title: A failed access to another GPU's memory
  when: {event: job.peer_access}
  tag: cuda-unknown
  role: suspect
  causes: [exception]
  says: "{device} failed to reach another GPU's memory, which CUDA puts down to either the hardware or a bad access"
  fix: Make the check, then run the job again.
  check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  shortlist:
    - layer: workload
      owner: tenant
      says: a kernel used a wrong address in another GPU's memory, or that rank had already died
      check: Read the other ranks' first errors, and run the job on other nodes.
  false_positives: ["A rank that freed its memory, or died, while another still used it."]
  tests:
    - {events: [{event: job.peer_access}], expect: fires}
    - {events: [{event: job.nvlink}], expect: silent}
    - {expect: unknown}

- id: nvswitch-unusable
  title: NVLink that NCCL could not set up
  when: {event: job.nvswitch_failed}
  tag: gpu-symptom
  role: suspect
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}, exception]
  says: NCCL could not set up NVLink between the GPUs of {node}, as when Fabric Manager or an NVSwitch is in a bad state
  fix: >-
    Reset the GPUs of {node} and restart Fabric Manager. If the line names NVLS, NCCL_NVLS_ENABLE=0 lets the job run
    meanwhile.
  check: Run `nvidia-smi topo -p2p r` on {node}, and read Fabric Manager's log.
  shortlist:
    - layer: framework
      owner: tenant
      says: the job makes more communicators than the switches have multicast groups for
      check: Run a small nccl-tests job on {node}. If that passes, set NCCL_NVLS_ENABLE=0.
  false_positives: [A virtual machine or container that is not given the NVSwitches.]
  tests:
    - {events: [{event: job.nvswitch_failed}], expect: fires}
    - {events: [{event: job.nccl_error}], expect: silent}
    - {expect: unknown}

- id: imex-unusable
  title: NVLink between nodes that is not set up
  when: {event: job.imex_failed}
  tag: gpu-symptom
  role: suspect
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}, exception]
  hardware: false
  says: >-
    {device} could not share GPU memory with other nodes; IMEX on {node} is not running, or gave the job no channel
  fix: Start nvidia-imex and give the job a channel. NCCL_MNNVL_ENABLE=0 lets it run meanwhile, more slowly.
  check: Run `nvidia-imex-ctl -N` on {node}, and list /dev/nvidia-caps-imex-channels inside the job.
  shortlist:
    - layer: framework
      owner: tenant
      says: the job's container was started without the IMEX channel
      check: List /dev/nvidia-caps-imex-channels inside the container and outside it.
  false_positives: [A container that was started without the channel.]
  tests:
    - {events: [{event: job.imex_failed}], expect: fires}
    - {events: [{event: job.nvswitch_failed}], expect: silent}
    - {expect: unknown}
