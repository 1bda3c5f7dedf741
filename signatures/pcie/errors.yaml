- id: pcie-fatal-error
  title: A fatal PCIe error
  on: [pci-device, gpu, adapter, drive-link, pcie-port]
  when: {any: [{event: kernel.aer, where: {severity: [fatal]}}, {rose: pcie.aer_fatal}]}
  tag: aer
  role: fault
  effect: kills
  causes:
    - {tag: application-xid, scope: job, within: 35m}
    - {tag: gpu-program, scope: job, within: 35m}
    - {tag: gpu-symptom, scope: job, within: 35m}
    - {tag: cuda-unknown, scope: job, within: 35m}
    - {tag: aer, scope: node, within: 5m, lead: 1m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
    - {tag: io-symptom, scope: job, within: 5m}
    - {tag: fabric-symptom, scope: job, within: 5m}
    - {tag: port-down, scope: path, within: 5m, lead: 30s}
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, collective-timeout, io-symptom, fabric-symptom]
  layer: pcie
  owner: provider
  says: the PCIe link of {device} had a fatal error
  fix: Reseat {device}, or what sits below that port, and its riser or cable.
  check: Find it in `lspci -tv` on {node}, and see whether the job used it.
  false_positives: [A device that was reset or pulled on purpose.]
  tests:
    - {events: [{event: kernel.aer, severity: fatal}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], readings: {pcie.aer_fatal: [0, 0], pcie.aer_nonfatal: [1, 1]}, expect: silent}
    - {expect: unknown}

- id: pcie-errors
  title: Errors on a PCIe link
  on: [pci-device, gpu, adapter, drive-link, pcie-port]
  when:
    any:
      - {event: kernel.aer, where: {severity: [nonfatal]}}
      - {rose: pcie.aer_nonfatal}
      - {event: kernel.aer, where: {severity: [corrected]}, times: 20}
  tag: aer
  role: suspicion
  effect: kills
  kills_within: 10m
  layer: pcie
  owner: provider
  says: the PCIe link of {device} logs errors
  fix: Reseat {device} and its riser if the count keeps rising.
  check: Compare `aer_dev_correctable` in sysfs on {node} now and in ten minutes.
  false_positives: ["Link power saving (ASPM), or a request that a device does not support."]
  tests:
    - {events: [{event: kernel.aer, severity: nonfatal}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], readings: {pcie.aer_fatal: [0, 0], pcie.aer_nonfatal: [1, 1]}, expect: silent}
    - {expect: unknown}

- id: pcie-width-doubtful
  title: A PCIe link far below its maximum
  on: gpu
  when: {event: pcie.far_below_maximum}
  tag: slow-link
  role: suspicion
  effect: slows
  layer: pcie
  owner: provider
  says: "{device} runs x{width} of x{maximum}, and too few peers are here to tell whether its slot is wired so"
  fix: Reseat {device} and its riser, if like nodes run wider.
  check: Compare with the same slot of a like node, under load.
  false_positives: [A slot or a cloud instance that is wired narrow.]
  tests:
    - {events: [{event: pcie.far_below_maximum}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], expect: silent}
    - {expect: unknown}
