- defaults:
    on: rank
    check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.

- id: printed-ecc
  title: An uncorrectable GPU memory error
  when: {event: job.ecc}
  tag: gpu-symptom
  role: fault
  kills: {cleared_by: ecc.uncorrectable}
  causes:
    - {tag: gpu-program, lead: 1m}
    - {tag: cuda-unknown, lead: 1m}
    - {tag: exception, within: 35m}
    - application-xid
    - {tag: crash, within: 35m}
  drain: true
  says: "{device} on {node} was told of an uncorrectable ECC error in its GPU"
  fix: Find the GPU with `harbor check` on {node}, and reset it. If errors return, run the vendor's field diagnostic.
  false_positives: ["A job can print anything, so on a live cluster this alone proves nothing."]
  tests:
    - {events: [{event: job.ecc}], expect: fires}
    - {events: [{event: job.cuda_unknown}], expect: silent}
    - {expect: unknown}

- id: printed-nvlink
  title: An uncorrectable NVLink error
  when: {event: job.nvlink}
  tag: gpu-symptom
  role: fault
  causes:
    - {tag: gpu-program, lead: 1m}
    - {tag: cuda-unknown, lead: 1m}
    - {tag: exception, within: 35m}
    - application-xid
    - {tag: crash, within: 35m}
  drain: true
  layer: nvlink
  says: "{device} on {node} was told of an uncorrectable NVLink error"
  fix: Read the kernel log of {node} for the link, and reset its GPUs.
  false_positives: ["A peer GPU that was reset, or a job that quotes another's error."]
  tests:
    - {events: [{event: job.nvlink}], expect: fires}
    - {events: [{event: job.illegal_access}], expect: silent}
    - {expect: unknown}

- id: printed-gpu-lost
  title: A lost GPU
  when: {event: job.gpu_lost}
  tag: gpu-symptom
  role: fault
  kills: {cleared_by: gpu.lost}
  causes:
    - {tag: gpu-program, lead: 1m}
    - {tag: cuda-unknown, lead: 1m}
    - {tag: exception, within: 35m}
    - application-xid
    - {tag: crash, within: 35m}
  drain: true
  says: "{device} on {node} could no longer reach a GPU"
  fix: Power-cycle {node}. If it happens again, reseat the GPU, then replace it.
  false_positives: [A container that lost its access to the devices.]
  tests:
    - {events: [{event: job.gpu_lost}], expect: fires}
    - {events: [{event: job.no_gpu}], expect: silent}
    - {expect: unknown}

- id: cuda-unknown-error
  title: A GPU error that names no cause
  when: {event: job.cuda_unknown}
  tag: cuda-unknown
  role: suspect
  causes: [exception]
  says: "{device} met an error of the kind that a failing GPU or driver gives"
  fix: Run the job again on other nodes.
  shortlist:
    - layer: workload
      owner: tenant
      says: a kernel of the program failed, and the error surfaced later under another name
      check: Run with CUDA_LAUNCH_BLOCKING=1 (on AMD, AMD_SERIALIZE_KERNEL=3), on another node.
  false_positives: [An earlier error of the program that left CUDA unusable.]
  tests:
    - {events: [{event: job.cuda_unknown}], expect: fires}
    - {events: [{event: job.illegal_access}], expect: silent}
    - {expect: unknown}

- id: cuda-not-ready
  title: A node whose CUDA is not ready
  when: {event: job.cuda_not_ready}
  tag: gpu-symptom
  role: suspect
  causes: [{tag: exception, within: 35m}]
  layer: driver
  says: CUDA on {node} is not ready (error 802), as when Fabric Manager does not run
  fix: Start nvidia-fabricmanager on {node}.
  check: Run `systemctl status nvidia-fabricmanager` on {node}.
  false_positives: [The first minute after a boot.]
  tests:
    - {events: [{event: job.cuda_not_ready}], expect: fires}
    - {events: [{event: job.no_gpu}], expect: silent}
    - {expect: unknown}

- id: no-gpu-visible
  title: No usable GPU
  when: {event: job.no_gpu}
  tag: gpu-symptom
  role: suspect
  layer: workload
  says: "{device} found no GPU that it could use; the job may have asked for none, or hidden them"
  fix: "Ask for GPUs with `--gres=gpu:N`, and leave CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES as Slurm sets them."
  check: Run `nvidia-smi` or `amd-smi list` inside the job's own allocation and container.
  shortlist:
    - layer: driver
      owner: provider
      says: the driver or a GPU of {node} is not working
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: ["A job that asked for no GPU, or a container that was given none."]
  tests:
    - {events: [{event: job.no_gpu}], expect: fires}
    - {events: [{event: job.gpu_oom}], expect: silent}
    - {expect: unknown}
