- defaults: {on: rank}

- id: gpu-call-failed
  title: A GPU call that failed for one of several reasons
  when: {event: job.gpu_call_failed}
  tag: cuda-unknown
  role: suspect
  causes: [exception]
  layer: workload
  says: >-
    a GPU call of {device} failed; the likeliest reasons are a bad argument or index, a full GPU, or libraries that do
    not fit together
  fix: Make the check, then run the job again.
  check: Run with CUDA_LAUNCH_BLOCKING=1 (on AMD, AMD_SERIALIZE_KERNEL=3) and a smaller batch, on another node.
  shortlist:
    - layer: gpu
      owner: provider
      says: a GPU or the driver of {node} is failing
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [An error that only follows from an earlier one.]
  tests:
    - {events: [{event: job.gpu_call_failed}], expect: fires}
    - {events: [{event: job.cuda_unknown}], expect: silent}
    - {expect: unknown}

- id: gpu-library-not-started
  title: A GPU library that did not start
  when: {event: job.gpu_library_not_started}
  tag: cuda-unknown
  role: suspect
  causes: [{tag: cuda-unknown, within: 1m, lead: 1m}, exception]
  layer: framework
  says: >-
    cuDNN or cuBLAS did not start for {device}; its version may not fit the framework or the driver, or the GPU was
    already full
  fix: Make the check, then run the job again.
  check: >-
    See whether LD_LIBRARY_PATH or a loaded module puts another CUDA or cuDNN before the framework's own, and how much
    GPU memory was free.
  shortlist:
    - layer: gpu
      owner: provider
      says: a GPU or the driver of {node} is failing
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [A library that was first called after a kernel had failed.]
  tests:
    - {events: [{event: job.gpu_library_not_started}], expect: fires}
    - {events: [{event: job.gpu_call_failed}], expect: silent}
    - {expect: unknown}

- id: gpu-busy
  title: A GPU that would not take the process
  when: {event: job.gpu_busy}
  tag: cuda-unknown
  role: suspect
  causes: [exception]
  layer: workload
  says: the GPU would not take {device}; in exclusive mode, two of the job's processes cannot share one
  fix: Make the check, then run the job again.
  check: Run `nvidia-smi` on {node} for the compute mode and the processes, and see that each rank picks its own GPU.
  shortlist:
    - layer: gpu
      owner: provider
      says: a GPU of {node} is held by a leftover process or needs a reset, or its MPS server is down
      check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [A process of the last job that had not yet gone.]
  tests:
    - {events: [{event: job.gpu_busy}], expect: fires}
    - {events: [{event: job.no_gpu}], expect: silent}
    - {expect: unknown}

- id: gpu-unreachable
  title: A GPU that did not answer
  when: {event: job.gpu_unreachable}
  tag: gpu-symptom
  role: suspect
  causes: [exception]
  says: the driver on {node} could not tell {device} about a GPU, as when one is lost or needs a reset
  fix: Run the job again on other nodes.
  check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  shortlist:
    - layer: host
      owner: provider
      says: the job's container lost its access to the GPUs
      check: Run `nvidia-smi` on {node}, inside the container and outside it.
  false_positives: [A container that lost its access to the devices.]
  tests:
    - {events: [{event: job.gpu_unreachable}], expect: fires}
    - {events: [{event: job.gpu_lost}], expect: silent}
    - {expect: unknown}

- id: driver-library-unfit
  title: A CUDA library that does not fit the driver
  when: {event: job.driver_library}
  tag: gpu-symptom
  role: suspect
  causes: [exception]
  layer: driver
  says: the libcuda that {device} loaded does not fit the running driver, as after an upgrade of {node} without a reboot
  fix: Make the check, then run the job again.
  check: Run `nvidia-smi` on {node}, outside any container. If it fails too, reboot the node.
  shortlist:
    - layer: framework
      owner: tenant
      says: the job's container or environment brings a libcuda of its own
      check: Take any `cuda/compat` folder out of LD_LIBRARY_PATH and the container's ld.so.conf.
  false_positives: [A container that brings its own driver library.]
  tests:
    - {events: [{event: job.driver_library}], expect: fires}
    - {events: [{event: job.driver_mismatch}], expect: silent}
    - {expect: unknown}

- id: wrong-result
  title: A step that gave two results on one GPU
  when: {event: job.wrong_result}
  role: suspect
  causes: [numerical-failure, exception]
  says: "{device} on {node} ran a step again and got another result, so its GPU may compute wrongly"
  fix: Run the job again on other nodes, from a checkpoint before that step.
  check: Run the load tests of `harbor check` on {node}, and see whether other jobs name the same GPU.
  shortlist:
    - layer: workload
      owner: tenant
      says: the step is not deterministic
      check: Run the same step twice on another node.
  false_positives: [A step that is not deterministic.]
  tests:
    - {events: [{event: job.wrong_result}], expect: fires}
    - {events: [{event: job.nan}], expect: silent}
    - {expect: unknown}

- id: wrong-result-earlier
  title: A step that gave another result on another GPU
  on: peer
  when: {event: job.wrong_result_earlier}
  tag: wrong-result
  role: suspect
  causes: [numerical-failure, exception]
  says: >-
    a step gave another result than in the earlier run, whose GPU may compute wrongly; the GPU that reports it is not
    the suspect
  fix: Run the job again from a checkpoint before that step, without the earlier run's node.
  check: Find that rank's node in the earlier run's output, and run the load tests of `harbor check` there.
  shortlist:
    - layer: workload
      owner: tenant
      says: the step is not deterministic
      check: Run the same step twice on another node.
  false_positives: [A step that is not deterministic.]
  tests:
    - {events: [{event: job.wrong_result_earlier}], expect: fires}
    - {events: [{event: job.wrong_result}], expect: silent}
    - {expect: unknown}
