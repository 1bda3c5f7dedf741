# A node whose GPUs no program can open, as the node itself reads it.

- defaults: {on: driver}

- id: driver-not-loaded
  title: GPUs with no driver
  when: {above: driver.absent, limit: 0}
  tag: no-driver
  role: fault
  kills: {ruled_out: false}
  causes: [driver-mismatch, wrong-devices, container-failed, client-refused, driver-not-bound, fabric-manager,
           {tag: any-cuda-error, within: 30d, lead: 1m}]
  proven_by: &felt [gpu-symptom, cuda-unknown, driver-mismatch, wrong-devices]
  drain: true
  says: "{node} has GPUs, but NVIDIA's driver is not loaded"
  fix: >-
    Run `modprobe nvidia` on {node}, and read what it says. After an update of the kernel, install the driver for the
    new one. If nouveau has taken the GPUs, block it and reboot.
  check: Run `nvidia-smi` on {node}.
  false_positives: ["A driver that is being upgraded: use `harbor maintenance`."]
  tests:
    - {readings: {driver.absent: [1]}, expect: fires, says: "node1 has GPUs, but NVIDIA's driver is not loaded"}
    - {readings: {driver.absent: [0]}, expect: silent}
    - {readings: {driver.awaited: [1]}, expect: unknown}

- id: driver-library-mismatch
  title: A loaded driver that its installed library does not fit
  when: {above: driver.mismatched, limit: 0}
  tag: half-upgraded
  role: fault
  kills: {ruled_out: false}
  causes: [driver-mismatch, wrong-devices, container-failed, client-refused, driver-not-bound, fabric-manager,
           {tag: any-cuda-error, within: 30d, lead: 1m}]
  proven_by: *felt
  drain: true
  says: the NVIDIA driver that {node} runs and its installed library differ in version
  fix: Reboot {node}, so that the upgraded driver loads. If they still differ, rebuild the initramfs.
  check: Run `nvidia-smi` on {node}.
  false_positives: ["A driver that is being upgraded: use `harbor maintenance`."]
  tests:
    - {readings: {driver.mismatched: [0, 1]}, expect: fires}
    - {readings: {driver.mismatched: [0]}, expect: silent}
    - {expect: unknown}

- id: driver-not-loaded-yet
  title: A node that has booted, and has no driver yet
  when: {above: driver.awaited, limit: 0}
  tag: no-driver-yet
  role: suspect
  kills: {transient: true}
  causes: [driver-mismatch, wrong-devices, container-failed, client-refused, driver-not-bound, fabric-manager,
           {tag: any-cuda-error, within: 30d, lead: 1m}]
  proven_by: *felt
  hardware: false
  says: "{node} has just booted, and NVIDIA's driver is not loaded yet"
  fix: Run the job again. On {node}, start slurmd only after the driver has loaded.
  check: Run `nvidia-smi` on {node} in a few minutes.
  false_positives: [A job that opens its GPUs only later.]
  tests:
    - {readings: {driver.awaited: [1]}, expect: fires}
    - {readings: {driver.awaited: [0], driver.absent: [1]}, expect: silent}
    - {expect: unknown}
