- id: gpu-init-failed
  title: A GPU that the driver cannot start
  on: gpu
  when: {event: kernel.gpu_init_failed}
  tag: driver-fault
  role: fault
  effect: kills
  causes:
    - {tag: gpu-symptom, scope: job, within: 30d}
    - {tag: cuda-unknown, scope: job, within: 30d}
  drain: true
  layer: gpu
  owner: provider
  says: the driver could not start {device}
  fix: Power-cycle {node}. If {device} still does not start, reseat it, then replace it.
  check: See whether `nvidia-smi` on {node} lists it.
  false_positives: ["A GPU that the driver's release does not support, or that was being reset."]
  tests:
    - {events: [{event: kernel.gpu_init_failed}], expect: fires}
    - {events: [{event: kernel.xid, code: 13}], expect: silent}
    - {expect: unknown}

- id: driver-mismatch
  title: A driver and a library of different versions
  on: rank
  when: {event: job.driver_mismatch}
  tag: driver-mismatch
  role: fault
  effect: kills
  causes:
    - {tag: gpu-symptom, scope: job, within: 30d}
    - {tag: cuda-unknown, scope: job, within: 30d}
  drain: true
  layer: driver
  owner: provider
  says: the NVIDIA driver on {node} and its library differ in version
  fix: >-
    Reboot {node}, so that the upgraded driver loads. In a container, remove any driver library that the image brings.
  check: Run `nvidia-smi` on {node}, outside any container.
  false_positives:
    - A container that brings its own driver library.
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
  effect: kills
  causes:
    - {tag: gpu-symptom, scope: job, within: 30d}
    - {tag: cuda-unknown, scope: job, within: 30d}
    - {tag: driver-mismatch, scope: job, within: 30d}
  transient: true
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, driver-mismatch]
  layer: driver
  owner: provider
  says: the driver on {node} refused a program whose NVIDIA library is of another version
  fix: Reboot {node}, so that the upgraded driver loads.
  check: Run `nvidia-smi` on {node}, outside any container.
  false_positives:
    - A container that brings its own driver library.
  tests:
    - {events: [{event: kernel.driver_mismatch}], expect: fires}
    - {events: [{event: kernel.xid, code: 13}], expect: silent}
    - {expect: unknown}

- id: xid-engine
  title: An exception in one of a GPU's engines
  on: gpu
  when:
    event: kernel.xid
    where:
      code: [32, 39, 40, 41, 60, 61, 68, 70, 71, 72, 75, 76, 77, 80, 82, 83, 84, 85, 86, 88, 89, 96, 97, 98, 99, 100, 101, 102,
             103, 104, 105, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 139]
  tag: stalled-work
  role: suspicion
  effect: kills
  kills_within: 35m
  layer: driver
  owner: provider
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
