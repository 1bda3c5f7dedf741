# What an item of a signature's `causes` takes from here when it gives no `scope`.
# A site's signatures use these too, so a change here changes what they mean.

# A family's name stands for all its tags.
families:
  any-gpu-error: [application-xid, gpu-program, gpu-symptom, cuda-unknown]
  any-cuda-error: [gpu-symptom, cuda-unknown]
  any-fabric-error: [fabric-symptom, collective-timeout]
  any-node-down: [node-down, some-node-down]
  any-reset-request: [reset-wanted, reset-later]

# Where and when a finding with each tag usually follows its cause.
windows:
  aer: {scope: node, within: 5m, lead: 1m}
  amdgpu-fatal: {scope: node, within: 5m, lead: 5m}
  amdgpu-reset: {scope: node, within: 35m, lead: 1m}
  application-xid: {scope: job, within: 35m}
  client-refused: {scope: node, within: 30d, lead: 30d}
  collective-timeout: {scope: job, within: 3m, lead: 2m}
  congestion: {scope: job, within: 5m, lead: 2m, during: true}
  contained-error: {scope: node, within: 5m}
  container-failed: {scope: job, within: 30d, lead: 1m}
  cpu-pressure: {scope: node, within: 5m, lead: 2m, during: true}
  cpu-throttled: {scope: node, within: 10m, lead: 2m, during: true}
  crash: {scope: job, within: 10m}
  cuda-unknown: {scope: job, within: 35m}
  driver-fault: {scope: node, within: 35m}
  driver-mismatch: {scope: job, within: 30d, lead: 1m}
  driver-not-bound: {scope: node, within: 30d, lead: 30d}
  ecc: {scope: part, within: 5m, lead: 5m}
  exception: {scope: job, within: 5m}
  fabric-manager: {scope: node, within: 30d, lead: 30d}
  fabric-symptom: {scope: job, within: 10m}
  file-server: {scope: part, within: 1h, lead: 1d}
  gpu-program: {scope: job, within: 35m}
  gpu-stopped: {scope: node, within: 35m, lead: 35m}
  gpu-symptom: {scope: job, within: 35m}
  hardware-error: {scope: node, within: 5m, lead: 1m}
  heat: {scope: part, within: 1d, lead: 1d}
  hot-sensor: {scope: node, within: 10m, lead: 2m, during: true}
  io-symptom: {scope: job, within: 10m}
  killed: {scope: job, within: 10m}
  launch-failed: {scope: job, within: 30d, lead: 1m}
  link-down: {scope: part, within: 1d, lead: 1d}
  link-wear: {scope: part, within: 14d, lead: 14d}
  lockup: {scope: node, within: 1h, lead: 5m}
  lossless-drops: {scope: part, within: 1d, lead: 2m}
  mpi-start: {scope: job, within: 5m, lead: 5m}
  no-workdir: {scope: job, within: 30d, lead: 1m}
  node-down: {scope: job, within: 1h}
  numerical-failure: {scope: job, within: 5m, lead: 5m}
  nvlink-doubt: {scope: node, within: 5m, lead: 30s}
  nvlink-down: {scope: node, within: 5m}
  oops: {scope: node, within: 5m}
  other-xid: {scope: part, within: 5m}
  overheated: {scope: node, within: 10m, lead: 2m, during: true}
  panic: {scope: node, within: 5m}
  paused: {scope: job, within: 5m, lead: 2m, during: true}
  pausing: {scope: part, within: 1d, lead: 1d}
  peer-gone: {scope: job, within: 1d, lead: 1d}
  port-down: {scope: part, within: 1d, lead: 1d}
  reset-later: {scope: node, within: 35m}
  reset-wanted: {scope: node, within: 35m}
  retransmits: {scope: job, within: 5m, lead: 2m, during: true}
  script-error: {scope: job, within: 30d, lead: 1m}
  service-symptom: {scope: job, within: 1m, lead: 1m}
  some-node-down: {scope: job, within: 1h}
  stalled-work: {scope: node, within: 35m, lead: 1m}
  storage-slow: {scope: part, within: 1d, lead: 1d}
  unkillable: {scope: node, within: 1d}
  unplaced-xid: {scope: node, within: 5m, lead: 1m}
  warm: {scope: part, within: 1d, lead: 1d}
  workload-failed: {scope: job, within: 30d, lead: 30d}
  wrong-devices: {scope: job, within: 30d, lead: 1m}
