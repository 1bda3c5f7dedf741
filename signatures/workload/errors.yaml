- id: xid-application
  title: An illegal operation in a GPU kernel
  on: gpu
  when:
    any:
      - {event: kernel.xid, where: {code: [31]}, says: "a kernel on {device} used an illegal address (Xid 31)"}
      - event: kernel.xid
        where: {code: [13]}
        says: a kernel on {device} raised an exception, such as an out-of-range address (Xid 13)
      - event: kernel.xid
        where: {code: [94], kind: [application]}
        says: a kernel on {device} made an illegal access to another GPU's memory (Xid 94, with Xid 137)
      - {event: kernel.xid, where: {kind: [application]}, besides: {code: [13, 31, 94]}}
  tag: application-xid
  role: fault
  kills: {within: 35m, states: [FAILED]}
  causes: [cuda-unknown, {tag: peer-refused, scope: node, within: 5m, lead: 1m}]
  says: the driver stopped the program's work on {device} after a software fault (Xid {code})
  fix: >-
    Run with CUDA_LAUNCH_BLOCKING=1 or under compute-sanitizer to find the kernel. Suspect the GPU only if
    unrelated programs fail on it and not on others.
  check: Run the job on another node. If it fails there too, the program is the cause.
  false_positives: ["Corrupt memory or PCIe, rarely."]
  tests:
    - {events: [{event: kernel.xid, code: 13}, {event: kernel.xid, code: 43}], expect: fires}
    - {events: [{event: kernel.xid, code: 31}], expect: fires, says: a kernel on gpu0 used an illegal address (Xid 31)}
    - {events: [{event: kernel.xid, code: 137}, {event: kernel.xid, code: 94}], expect: fires}
    - {events: [{event: kernel.xid, code: 45}, {event: kernel.xid, code: 94}], expect: silent}
    - {expect: unknown}

- id: xid-peer-access
  title: An illegal access between GPUs
  on: gpu
  when: {event: kernel.xid, where: {kind: [peer-refused]}}
  tag: peer-refused
  role: suspect
  kills: {within: 35m, states: [FAILED]}
  causes: [cuda-unknown]
  says: "{device} saw an illegal access over NVLink (Xid {code}), as when a program uses memory that a peer has freed"
  fix: Run the program under compute-sanitizer, and see whether one of its ranks ended before the others.
  check: Run the job on another node. If it fails there too, the program is the cause.
  false_positives: ["A peer GPU that was reset or lost, or a fault of the driver."]
  tests:
    - {events: [{event: kernel.xid, code: 137}], expect: fires}
    - {events: [{event: kernel.xid, code: 31}], expect: silent}
    - {expect: unknown}

- id: out-of-memory
  title: Running out of host memory
  on: job
  when: {event: slurm.ended, where: {state: [OUT_OF_MEMORY]}}
  causes: [{tag: killed, within: 1m, lead: 1h}]
  role: fault
  fallback: true
  says: the job used more host memory than it asked for
  fix: Ask for more with `--mem`, or use less, say with fewer data-loader workers.
  check: Compare MaxRSS in `sacct` with the memory that the job asked for.
  false_positives: [Page cache or shared memory that is counted against the job.]
  tests:
    - {events: [{event: slurm.ended, state: OUT_OF_MEMORY}], expect: fires}
    - {events: [{event: slurm.ended, state: FAILED}], expect: silent}
    - {expect: unknown}

- id: workload-failed
  title: The job's own program
  on: job
  when:
    any:
      - event: slurm.ended
        besides:
          state: [TIMEOUT, DEADLINE, CANCELLED, PREEMPTED, REQUEUED, SPECIAL_EXIT, BOOT_FAIL, NODE_FAIL, OUT_OF_MEMORY]
      - {event: slurm.step_failed, says: "step {step} {how}"}
      - {event: slurm.output_in_error, says: "Slurm counts it as {state}, but its output ends in an error"}
  role: suspect
  fallback: true
  says: the job {how}
  fix: Fix the first error in the job's output.
  check: Read the job's output from its first error, not its last.
  false_positives: [A fault of a part that nothing reads.]
  tests:
    - {events: [{event: slurm.ended, state: FAILED, how: exited with code 1}], expect: fires,
       says: the job exited with code 1}
    - {events: [{event: slurm.step_failed, step: "7.0", how: exited with code 2}], expect: fires}
    - {events: [{event: slurm.ended, state: TIMEOUT}], expect: silent}
    - {expect: unknown}
