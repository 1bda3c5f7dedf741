# What the amdgpu driver logs of AMD's GPUs.

- defaults: {on: gpu}

- id: amdgpu-uncorrectable
  title: An uncorrectable error in an AMD GPU
  when:
    any:
      - {event: kernel.amdgpu_ras, where: {severity: [uncorrectable], block: [umc]}, says: "{device} had an uncorrectable error in its memory"}
      - {event: kernel.amdgpu_ras, where: {severity: [uncorrectable], block: [xgmi_wafl]}, says: "{device} had an uncorrectable error on an XGMI link"}
      - {event: kernel.amdgpu_ras, where: {severity: [uncorrectable]}, besides: {block: [umc, xgmi_wafl]}}
      - {event: kernel.amdgpu_ras, where: {severity: [consumed]}, says: "{device} used data that an uncorrectable error had spoilt"}
  tag: ecc
  role: fault
  kills: {ruled_out: false}
  causes:
    - application-xid
    - gpu-program
    - gpu-symptom
    - cuda-unknown
    - stalled-work
    - amdgpu-reset
    - amdgpu-fatal # the counts are read after the interrupt
    - driver-fault
  drain: true
  says: "{device} had an uncorrectable error in its {block} block"
  says_several: "{count} GPUs of {node} report uncorrectable errors, so the fault may be in what they share"
  fix: Reboot {node} once it is drained, so that bad memory is retired. If errors return, have the GPU replaced.
  check: Read `amd-smi metric --ecc` on {node}, and see whether the job had that GPU.
  false_positives: ["An error that an admin injected as a test, or an old one: the driver logs it when the counts are read."]
  tests:
    - {events: [{event: kernel.amdgpu_ras, severity: uncorrectable, block: gfx}], expect: fires}
    - {events: [{event: kernel.amdgpu_ras, severity: correctable, block: umc}], expect: silent}
    - {expect: unknown}

- id: amdgpu-fatal-error
  title: A fatal hardware error among a node's AMD GPUs
  on: node
  when: {event: kernel.amdgpu_fatal}
  tag: amdgpu-fatal
  role: fault
  kills: {ruled_out: false}
  causes: [any-gpu-error, stalled-work, amdgpu-reset, driver-fault]
  drain: true
  says: a GPU of {node} had an uncorrectable hardware error; the one that logged it need not be the one at fault
  fix: Reboot {node} once it is drained. If it returns, have the GPU whose uncorrectable count rose replaced.
  check: Read `amd-smi metric --ecc` on {node} before the reboot.
  false_positives: [An error that an admin injected as a test.]
  tests:
    - {events: [{event: kernel.amdgpu_fatal}], expect: fires}
    - {events: [{event: kernel.amdgpu_reset}], expect: silent}
    - {expect: unknown}

- id: amdgpu-bad-pages
  title: An AMD GPU with too many bad pages
  when: {event: kernel.amdgpu_bad_pages}
  tag: remap-failed
  role: fault
  kills: {needs_proof: true, ruled_out: false}
  causes: [any-cuda-error, amdgpu-reset, ecc, amdgpu-fatal, {tag: driver-fault, scope: part, within: 35m}]
  proven_by: [ecc, gpu-symptom, cuda-unknown]
  drain: true
  says: "{device} has retired as many pages of its memory as its driver allows"
  fix: Have {device} replaced (RMA).
  check: Read `ras/gpu_vram_bad_pages` of {device} in sysfs on {node}.
  false_positives: [A `bad_page_threshold` that the site has set very low.]
  tests:
    - {events: [{event: kernel.amdgpu_bad_pages}], expect: fires}
    - {events: [{event: kernel.amdgpu_ras, severity: deferred}], expect: silent}
    - {expect: unknown}

- id: amdgpu-corrected
  title: Errors in an AMD GPU that harmed no job
  when:
    any:
      - {event: kernel.amdgpu_ras, where: {severity: [deferred, Poison]}, says: "{device} found bad data that nothing had used yet, and marked it"}
      - {event: kernel.amdgpu_ras, where: {severity: [correctable]}}
  tag: ecc-wear
  role: warning
  says: "{device} corrected errors in its {block} block; they harm no job"
  fix: Have {device} replaced if the count keeps rising.
  check: Watch `amd-smi metric --ecc` on {node}.
  false_positives: [A single corrected error means nothing.]
  tests:
    - {events: [{event: kernel.amdgpu_ras, severity: correctable, block: umc}], expect: fires}
    - {events: [{event: kernel.amdgpu_ras, severity: uncorrectable}], expect: silent}
    - {expect: unknown}

- id: amdgpu-lost
  title: An AMD GPU that fell off the bus
  when: {event: kernel.amdgpu_lost}
  tag: gpu-lost
  role: fault
  kills: {ruled_out: false}
  causes: [any-gpu-error, stalled-work, amdgpu-reset, aer, {tag: driver-fault, lead: 1m}]
  drain: true
  says: "{device} fell off the bus"
  fix: Power-cycle {node}. If it happens again, reseat {device} and check its power, then replace it.
  check: See whether `lspci` on {node} lists it.
  false_positives: [A GPU that an administrator removed from the bus without a reboot.]
  tests:
    - {events: [{event: kernel.amdgpu_lost}], expect: fires}
    - {events: [{event: kernel.amdgpu_reset}], expect: silent}
    - {expect: unknown}

- id: amdgpu-unusable
  title: An AMD GPU that its driver cannot start
  when:
    any:
      - {event: kernel.amdgpu_reset_failed, says: "the driver could not reset {device}"}
      - {event: kernel.amdgpu_xgmi, says: "the driver could not join {device} to the other GPUs over XGMI"}
      - {event: kernel.amdgpu_init_failed}
  tag: driver-fault
  role: fault
  kills: {ruled_out: false}
  causes: [{tag: any-cuda-error, within: 30d, lead: 5m}, {tag: stalled-work, lead: 5m}, {tag: amdgpu-reset, lead: 5m}]
  drain: true
  layer: driver
  says: the driver could not start {device}
  says_several: the driver could not start or reset {count} GPUs of {node}
  fix: Power-cycle {node}. This does not prove bad hardware; if it returns, update the driver and the firmware first.
  check: See whether `amd-smi list` on {node} shows every GPU.
  false_positives: [A GPU that the driver's release does not support.]
  tests:
    - {events: [{event: kernel.amdgpu_init_failed}], expect: fires}
    - {events: [{event: kernel.amdgpu_reset_failed}], expect: fires, says: the driver could not reset gpu0}
    - {events: [{event: kernel.amdgpu_reset}], expect: silent}
    - {expect: unknown}

- id: amdgpu-page-fault
  title: A program's bad address on an AMD GPU
  when: {event: kernel.amdgpu_page_fault}
  tag: application-xid
  role: fault
  kills: {within: 35m, states: [FAILED]}
  causes: [cuda-unknown, {tag: stalled-work, scope: node, within: 5m}, {tag: amdgpu-reset, scope: node, within: 5m}]
  layer: workload
  says: a kernel on {device} used an address that its program had not mapped
  fix: >-
    Run with AMD_SERIALIZE_KERNEL=3 to find the kernel. Suspect the GPU only if unrelated programs fail on it and not
    on others.
  check: Run the job on another node. If it fails there too, the program is the cause.
  false_positives: ["A fault of the driver or of a ROCm library, or corrupt memory."]
  tests:
    - {events: [{event: kernel.amdgpu_page_fault}], expect: fires}
    - {events: [{event: kernel.amdgpu_hang}], expect: silent}
    - {expect: unknown}

- id: amdgpu-hang
  title: Work that stalled on an AMD GPU
  on: [gpu, node]
  when:
    any:
      - {event: kernel.amdgpu_hang, besides: {gpu: [unnamed]}}
      - {event: kernel.amdgpu_hang, says: "work on a GPU of {node} made no progress, which a program, a driver or a GPU can cause"}
      - {event: kernel.amdgpu_smu, says: "the power management firmware (SMU) of {device} stopped answering"}
  tag: stalled-work
  role: suspect
  kills: {within: 35m}
  causes: [cuda-unknown, amdgpu-reset]
  layer: driver
  says: work on {device} made no progress, which a program, a driver or a GPU can cause
  fix: Reboot {node} if other programs stall there too.
  check: Run the job on another node. If it stalls there too, the program is the cause.
  shortlist:
    - {layer: gpu, owner: provider, says: a GPU of the node is failing, check: "Read `amd-smi metric --ecc` on {node}."}
    - {layer: workload, owner: tenant, says: a kernel of the program never ends, check: Run the job on another node.}
  false_positives: [A kernel of the program that never ends.]
  tests:
    - {events: [{event: kernel.amdgpu_hang}], expect: fires}
    - {events: [{event: kernel.amdgpu_page_fault}], expect: silent}
    - {expect: unknown}

- id: amdgpu-reset
  title: A reset of an AMD GPU
  when: {event: kernel.amdgpu_reset}
  role: suspect
  kills: {within: 35m}
  hardware: false
  layer: driver
  says: the driver reset {device}, which ends all work on it
  says_several: the driver reset {count} GPUs of {node}, which ends all work on them
  fix: Put right what the lines before the reset name.
  check: Read the kernel log of {node} before the quoted line.
  false_positives: [A reset that an admin asked for.]
  tests:
    - {events: [{event: kernel.amdgpu_reset}], expect: fires}
    - {events: [{event: kernel.amdgpu_hang}], expect: silent}
    - {expect: unknown}

- id: amdgpu-overheated
  title: An AMD GPU at its critical temperature
  when: {event: kernel.amdgpu_heat, where: {severity: [critical]}}
  tag: overheated
  role: fault
  kills: {ruled_out: false}
  causes: [any-cuda-error, stalled-work, killed, any-node-down]
  drain: true
  says: "{device} reached a critical temperature, at which its driver shuts {node} down"
  fix: Check the fans or the coolant of {node}, and the heat sink of {device}.
  check: Read the BMC's event log of {node}.
  false_positives: [A sensor that gave a false reading.]
  tests:
    - {events: [{event: kernel.amdgpu_heat, severity: critical}], expect: fires}
    - {events: [{event: kernel.amdgpu_heat, severity: throttled}], expect: silent}
    - {expect: unknown}

- id: amdgpu-throttled
  title: An AMD GPU slowed by heat
  when: {event: kernel.amdgpu_heat, where: {severity: [throttled]}}
  role: suspect
  slows: {gpus: null}
  says: "{device} lowered its clocks to protect itself; the log does not tell for how long"
  fix: If it lasts, check the fans or the coolant of {node}, and the heat sink of {device}.
  check: Watch `amd-smi metric --temperature` on {node} under load.
  false_positives: [A moment at the limit when a load begins.]
  tests:
    - {events: [{event: kernel.amdgpu_heat, severity: throttled}], expect: fires}
    - {events: [{event: kernel.amdgpu_heat, severity: critical}], expect: silent}
    - {expect: unknown}
