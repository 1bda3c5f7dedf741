- defaults: {on: [pci-device, gpu, adapter, drive-link, pcie-port]}

- id: pcie-fatal-error
  title: A fatal PCIe error
  when: {any: [{event: kernel.aer, where: {severity: [fatal]}}, {rose: pcie.aer_fatal}]}
  tag: aer
  role: fault
  causes:
    - any-gpu-error
    - aer
    - collective-timeout
    - {tag: io-symptom, within: 5m}
    - {tag: fabric-symptom, within: 5m}
    - {tag: port-down, scope: path, within: 5m, lead: 30s}
    - {tag: machine-check, scope: node, within: 1m}
    - {tag: panic, within: 1m}
  drain: true
  proven_by: [gpu-symptom, cuda-unknown, collective-timeout, io-symptom, fabric-symptom, machine-check, panic]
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
  when:
    any:
      - {event: kernel.aer, where: {severity: [nonfatal]}}
      - {rose: pcie.aer_nonfatal}
      - {event: kernel.aer, where: {severity: [corrected]}, times: 20}
  tag: aer
  role: suspect
  kills: {within: 10m}
  says: the PCIe link of {device} logs errors
  fix: Reseat {device} and its riser if the count keeps rising.
  check: Compare `aer_dev_correctable` in sysfs on {node} now and in ten minutes.
  false_positives: ["Link power saving (ASPM), or a request that a device does not support."]
  tests:
    - {events: [{event: kernel.aer, severity: nonfatal}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], readings: {pcie.aer_fatal: [0, 0], pcie.aer_nonfatal: [1, 1]}, expect: silent}
    - {expect: unknown}

- id: pcie-link-lost
  title: A PCIe device that stopped answering
  when: {event: kernel.pcie_link_lost}
  tag: aer
  role: suspect
  kills: {within: 45m}
  says: the PCIe link of {device} went down, or the device stopped answering
  fix: Reseat {device}, or what sits below that port, and check its riser and its power.
  check: See whether `lspci -tv` on {node} still lists it.
  false_positives: ["A device that was reset or pulled on purpose, or a cloud volume that was detached."]
  tests:
    - {events: [{event: kernel.pcie_link_lost}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], expect: silent}
    - {expect: unknown}

- id: iommu-fault
  title: A transfer that the IOMMU blocked
  on: node
  when: {event: kernel.iommu_fault}
  role: suspect
  kills: {within: 10m}
  hardware: false
  says: the IOMMU of {node} blocked a transfer by the device at {address}
  fix: If GPUs and adapters are to reach each other directly, boot with `iommu=pt`. Otherwise update that device's driver.
  check: Read `/proc/cmdline` on {node}, and find the device in `lspci`.
  false_positives: [A transfer that was still under way when its program was killed.]
  tests:
    - {events: [{event: kernel.iommu_fault}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], expect: silent}
    - {expect: unknown}

- id: pcie-width-doubtful
  title: A PCIe link far below its maximum
  on: gpu
  when: {event: pcie.far_below_maximum}
  tag: slow-link
  role: suspect
  slows: {gpus: null}
  says: "{device} runs x{width} of x{maximum}, and too few peers are here to tell whether its slot is wired so"
  fix: Reseat {device} and its riser, if like nodes run wider.
  check: Compare with the same slot of a like node, under load.
  false_positives: [A slot or a cloud instance that is wired narrow.]
  tests:
    - {events: [{event: pcie.far_below_maximum}], expect: fires}
    - {events: [{event: kernel.aer, severity: corrected}], expect: silent}
    - {expect: unknown}
