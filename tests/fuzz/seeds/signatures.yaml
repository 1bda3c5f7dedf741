- {id: hbm-hot, tune: {above_celsius: 80}}
- {id: iommu-in-the-way, disabled: true}
- {log: kernel, event: kernel.leak, match: 'NVRM: Xid \(PCI:%pci\): (?P<loop>\d+)', part: "pci/{pci}", numbers: [loop]}
- {log: job, event: job.flux, match: ['Runtime(?P<what>Error)'], then: 'time', besides: 'x{9}', fields: {timeout_ms: 5}}
- {name: md-engine, unit: ns/day, match: 'step=(?P<step>\d+) samples_per_sec=(?P<rate>[\d.]+)', cue: step=}
- id: coolant-leak
  title: A coolant leak
  on: [gpu, pci-device]
  tune: {hot: 80}
  when:
    any:
      - {event: kernel.leak, where: {loop: [79]}, times: 1}
      - {lasted: {above: gpu.temperature, limit: $hot, while: {below: gpu.power, limit: 100}}, at_least: 10s}
      - {rose: pcie.replays, by_at_least: 2, within: 1m}
      - {not: {off_expected: pcie.width}}
  causes: [{tag: collective-timeout, scope: job, within: 35m}]
  tag: leak
  role: fault
  effect: kills
  layer: platform
  owner: provider
  says: loop {loop} of {node} leaks at {value}
  fix: Power {node} off.
  check: Look under the tray.
  tests:
    - {events: [{event: kernel.leak, loop: 79}], expect: fires, says: it leaks}
    - {readings: {gpu.temperature: [90, 91, 92], gpu.power: [50, 50, null]}, expect: fires, says: it is hot}
    - {readings: {pcie.replays: [1, 9], pcie.width: [16]}, expected: {pcie.width: 16}, expect: fires, says: it rose}
