- id: gpu-init-failed
  title: A GPU that the driver cannot start
  on: gpu
  when:
    any:
      - {event: kernel.gpu_init_failed}
      - {above: gpu.no_interrupts, limit: 0, says: "the driver cannot use {device}, whose interrupts do not work"}
  tag: driver-fault
  role: fault
  causes:
    - {tag: any-cuda-error, within: 30d}
    - {tag: gsp-boot, scope: node, within: 30d, lead: 30d}
    - {tag: gpu-missing, scope: node, within: 30d, lead: 30d}
  drain: true
  layer: gpu
  says: the driver could not start {device}
  fix: Power-cycle {node}. If {device} still does not start, reseat it, then replace it.
  check: See whether `nvidia-smi` on {node} lists it.
  false_positives: ["A GPU that the driver's release does not support, or that was being reset."]
  tests:
    - {events: [{event: kernel.gpu_init_failed}], expect: fires}
    - {readings: {gpu.no_interrupts: [1]}, expect: fires}
    - {readings: {gpu.no_interrupts: [0]}, events: [{event: kernel.xid, code: 13}], expect: silent}
    - {expect: unknown}

- id: driver-took-no-gpu
  title: A driver that did not take its GPUs
  on: [node, gpu]
  when: {any: [{event: kernel.driver_took_no_gpu}, {event: kernel.gpu_unsupported}]}
  tag: driver-not-bound
  role: fault
  causes: [{tag: any-cuda-error, within: 30d}, {tag: driver-not-bound, scope: node, within: 5m}]
  hardware: false
  says: the NVIDIA driver on {node} did not take a GPU, which it does not support or another driver holds
  fix: Read the kernel log around the quoted line. Install a driver that supports the GPU, or unload nouveau.
  check: See whether `nvidia-smi` on {node} lists every GPU.
  false_positives: ["A display adapter that jobs do not use, or GPUs that are passed to virtual machines."]
  tests:
    - {events: [{event: kernel.driver_took_no_gpu}], expect: fires}
    - {events: [{event: kernel.gpu_init_failed}], expect: silent}
    - {expect: unknown}

- id: gsp-boot-failed
  title: GPU firmware that did not boot
  on: node
  when: {event: kernel.gsp_failed}
  tag: gsp-boot
  role: suspect
  causes: [any-cuda-error]
  says: the GSP firmware of a GPU of {node} did not boot
  fix: Power-cycle {node}.
  check: See whether `nvidia-smi` on {node} lists all of its GPUs.
  false_positives: ["A GPU that was being reset, or that started at the next try."]
  tests:
    - {events: [{event: kernel.gsp_failed}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: driver-mismatch
  title: A driver and a library of different versions
  on: rank
  when: {event: job.driver_mismatch}
  role: fault
  causes: [{tag: any-cuda-error, within: 30d}]
  drain: true
  says: the NVIDIA driver on {node} and its library differ in version
  fix: >-
    Reboot {node}, so that the upgraded driver loads. In a container, remove any driver library that the image brings.
  check: Run `nvidia-smi` on {node}, outside any container.
  false_positives: [A container that brings its own driver library.]
  tests:
    - {events: [{event: job.driver_mismatch}], expect: fires}
    - {events: [{event: job.wrong_build}], expect: silent}
    - {expect: unknown}

- id: driver-refused-client
  title: A library that the driver refused
  on: library
  when: {event: kernel.driver_mismatch}
  tag: client-refused
  role: fault
  kills: {transient: true}
  causes: [{tag: any-cuda-error, within: 30d}, {tag: driver-mismatch, scope: job, within: 30d}]
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, driver-mismatch]
  says: the driver on {node} refused a program whose NVIDIA library is of another version
  fix: Reboot {node}, so that the upgraded driver loads.
  check: Run `nvidia-smi` on {node}, outside any container.
  false_positives: [A container that brings its own driver library.]
  tests:
    - {events: [{event: kernel.driver_mismatch}], expect: fires}
    - {events: [{event: kernel.xid, code: 13}], expect: silent}
    - {expect: unknown}

- id: xid-engine
  title: An exception in one of a GPU's engines
  on: gpu
  when: {event: kernel.xid, where: {kind: [engine]}}
  tag: stalled-work
  role: suspect
  kills: {within: 35m}
  says: "{device} logged Xid {code}, which a program, a driver or a poor PCIe link can cause"
  fix: Reset {device} if other programs meet it too.
  check: Run the job on another node. If it fails there too, the program is the cause.
  shortlist:
    - layer: workload
      owner: tenant
      says: the program gave {device} a command that it could not run
      check: Run it under compute-sanitizer.
  false_positives: [A fault of the program.]
  tests:
    - {events: [{event: kernel.xid, code: 32}], expect: fires}
    - {events: [{event: kernel.xid, code: 31}], expect: silent}
    - {expect: unknown}
