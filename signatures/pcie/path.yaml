- id: pcie-path-narrow
  title: A PCIe link below its rated width
  on: [adapter, drive-link, pcie-port]
  when: {off_expected: pcie.width}
  shows: [pcie.speed]
  tag: slow-link
  role: fault
  slows: true
  drain: true
  causes: [{tag: pausing, scope: path, within: 5m, lead: 2m, during: true}, congestion, paused]
  says: the PCIe link of {device} negotiated {value} where {expected} is expected
  fix: Reseat {device} and its riser or cable; replace the riser if the link stays narrow.
  check: Read LnkSta in `lspci -vv -s {pci}` on {node}.
  false_positives: ["A slot that is wired narrower than its peers: `harbor accept` it."]
  tests:
    - {readings: {pcie.width: [16, 8]}, expected: {pcie.width: 16}, expect: fires}
    - {readings: {pcie.width: [8], pcie.width_max: [16]}, expected: {pcie.width: 8}, expect: silent}
    - {readings: {pcie.width: [8], pcie.width_max: [16]}, expect: unknown}

- id: pcie-adapter-slow
  title: A PCIe link below its rated speed
  on: adapter
  when: {off_expected: pcie.speed}
  tag: slow-link
  role: fault
  slows: true
  drain: true
  causes: [{tag: pausing, scope: path, within: 5m, lead: 2m, during: true}, congestion, paused]
  says: the PCIe link of {device} runs at {value} where {expected} is expected
  fix: Check the slot's link speed in the firmware settings, then reseat {device} and its riser.
  check: Read LnkSta in `lspci -vv -s {pci}` on {node}.
  false_positives: ["A generation that was lowered on purpose: `harbor accept` it."]
  tests:
    - {readings: {pcie.speed: [8]}, expected: {pcie.speed: 16}, expect: fires}
    - {readings: {pcie.speed: [8], pcie.speed_max: [16]}, expected: {pcie.speed: 8}, expect: silent}
    - {readings: {pcie.speed: [8]}, expect: unknown}

- id: pcie-hop-slow
  title: A PCIe hop below its rated speed
  on: [pcie-port, drive-link]
  # Sound drives train one generation lower on some boots, and a switch on a GPU's own card idles with it.
  when: {lasted: {off_expected: pcie.speed, scale: 0.49}, at_least: 1m}
  tag: slow-link
  role: suspect
  slows: true
  proven_by: [slowdown]
  says: the PCIe link of {device} runs at {value} where {expected} is expected
  fix: Check the link's speed in the firmware settings, then reseat its riser or cable.
  check: Read LnkSta in `lspci -vv -s {pci}` on {node}, under load.
  false_positives: [A link that slows down while it is idle.]
  tests:
    - {readings: {pcie.speed: [8]}, expected: {pcie.speed: 32}, expect: fires}
    - {readings: {pcie.speed: [8]}, expected: {pcie.speed: 16}, expect: silent}
    - {readings: {pcie.speed: [8]}, expect: unknown}

- id: pcie-replay-storm
  title: A PCIe link that keeps resending
  on: gpu
  tune: {in_5m: 400} # a Gen6 link at its permitted bit error rate makes 310
  when: {rose: pcie.replays, by_at_least: $in_5m, within: 5m}
  tag: replays
  role: fault
  slows: true
  causes: [collective-timeout, {tag: aer-storm, scope: part, within: 1d, lead: 1d}]
  drain: true
  says: the PCIe link of {device} had to resend {rise} times
  fix: Reseat {device} and its riser; replace the riser if the replays go on.
  check: Compare Replays Since Reset in `nvidia-smi -q` on {node} before and after a few minutes of load.
  false_positives: ["A burst while the link retrains, as at a GPU reset."]
  tests:
    - {readings: {pcie.replays: [120, 900, 4000]}, expect: fires}
    - {readings: {pcie.replays: [174, 174, 176]}, expect: silent} # working nodes have some
    - {readings: {pcie.replays: [90000]}, expect: unknown}

- id: pcie-error-storm
  title: A storm of corrected PCIe errors
  on: [gpu, adapter, drive-link, pcie-port]
  tune: {in_5m: 400}
  when: {rose: pcie.aer_correctable, by_at_least: $in_5m, within: 5m}
  tag: aer-storm
  role: fault
  slows: true
  causes: [collective-timeout]
  drain: true
  says: the PCIe link of {device} corrected {rise} errors
  fix: Reseat {device} and its riser or cable; replace the riser if the errors go on.
  check: Compare `aer_dev_correctable` in sysfs on {node} now and in ten minutes.
  false_positives: [Link power saving (ASPM) that a device handles badly.]
  tests:
    - {readings: {pcie.aer_correctable: [3, 5000]}, expect: fires}
    - {readings: {pcie.aer_correctable: [9000, 9004]}, expect: silent}
    - {expect: unknown}

- id: acs-in-the-way
  title: ACS between a GPU and its adapter
  on: pcie-port
  when: {above: pcie.acs_redirects, limit: 0}
  tag: detour
  role: suspect
  slows: true
  says_several: ACS on {count} PCIe ports of {node} sends traffic between GPUs and adapters through the processor
  proven_by: [slowdown]
  says: ACS above {device} sends traffic between GPU and adapter through the processor
  fix: Turn ACS off on the PCIe switches of {node}, in its firmware settings or with `setpci` at boot.
  check: Look for `SrcValid+` under ACSCtl in `lspci -vvv` on {node}.
  false_positives: ["A host of virtual machines, which needs ACS."]
  tests:
    - {readings: {pcie.acs_redirects: [1]}, expect: fires}
    - {readings: {pcie.acs_redirects: [0]}, expect: silent}
    - {expect: unknown}

- id: iommu-in-the-way
  title: An IOMMU that translates a GPU's traffic
  on: gpu
  when: {above: pcie.iommu_translates, limit: 0}
  unless: {above: gpu.c2c, limit: 0}
  tag: detour
  role: warning
  wear: false
  says_several: the IOMMU of {node} translates the traffic of {count} GPUs, which can slow or break GPUDirect
  says: the IOMMU translates the traffic of {device}, which can slow or break GPUDirect
  fix: Boot {node} with `iommu=pt`.
  check: Read `/sys/bus/pci/devices/{pci}/iommu_group/type` on {node}.
  false_positives: [A site that wants the isolation.]
  tests:
    - {readings: {pcie.iommu_translates: [1]}, expect: fires}
    - {readings: {pcie.iommu_translates: [0]}, expect: silent}
    - {expect: unknown}
