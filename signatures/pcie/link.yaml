- id: pcie-width-below-rated
  title: A PCIe link below its rated width
  on: [gpu, nic]
  # An idle link may narrow to save power, and then it slows down too.
  when:
    off_expected: pcie.width
    while:
      any:
        - {above: gpu.utilization, limit: 50}
        - not: {below: pcie.speed, limit: pcie.speed_max}
  unless: {above: gpu.c2c, limit: 0}
  shows: [pcie.speed]
  tag: slow-link
  role: fault
  slows: true
  drain: true
  says: "{device} negotiated {value} where {expected} is expected"
  fix: Reseat {device} and its riser; replace the riser if the link stays narrow.
  check: Run `harbor check` on {node} while {device} is under load.
  false_positives:
    - A slot that is wired narrower than it reports, on a node with no like peers. Set `expected` for it.
  tests:
    - readings: {pcie.width: [16, 4], pcie.speed: [32, 32], pcie.speed_max: [32, 32]}
      expected: {pcie.width: 16}
      expect: fires
      says: gpu0 negotiated x4 where x16 is expected
    - readings: {pcie.width: [8], pcie.speed: [8], pcie.speed_max: [16], gpu.utilization: [97]}
      expected: {pcie.width: 16}
      expect: fires
    - readings: {pcie.width: [8, 16], pcie.speed: [2.5, 16], pcie.speed_max: [16, 16], gpu.utilization: [0, 97]}
      expected: {pcie.width: 16}
      expect: silent # narrow only while idle
    - readings: {pcie.width: [8], pcie.width_max: [16], gpu.utilization: [97]}
      expected: {pcie.width: 8}
      expect: silent # x8 by design
    - readings: {pcie.width: [1], gpu.utilization: [97], gpu.c2c: [1]}
      expected: {pcie.width: 16}
      expect: silent # host traffic takes the C2C link
    - readings: {pcie.width: [8], pcie.speed: [2.5], pcie.speed_max: [16], gpu.utilization: [0]}
      expected: {pcie.width: 16}
      expect: unknown # never seen awake
    - readings: {pcie.width: [8], pcie.width_max: [16], gpu.utilization: [97]}
      expect: unknown # its own maximum proves nothing

- id: pcie-speed-below-rated
  title: A PCIe link below its rated speed
  on: gpu
  when:
    lasted: {off_expected: pcie.speed, while: {above: gpu.utilization, limit: 50}}
    at_least: 10s
  unless: {above: gpu.c2c, limit: 0}
  shows: [gpu.utilization]
  tag: slow-link
  role: fault
  slows: true
  drain: true
  says: "{device} ran at {value} under load where {expected} is expected"
  fix: Check the slot's link speed in the firmware settings, then reseat {device} and its riser.
  check: Run `harbor check` on {node} while {device} is under load.
  false_positives: [A generation that was lowered on purpose. Set `expected` for those nodes.]
  tests:
    - readings: {pcie.speed: [8, 8], gpu.utilization: [95, 96]}
      expected: {pcie.speed: 32}
      expect: fires
      says: gpu0 ran at 8 GT/s under load where 32 GT/s is expected
    - readings: {pcie.speed: [2.5, 16, 2.5], gpu.utilization: [0, 99, 0]}
      expected: {pcie.speed: 16}
      expect: silent # an idle GPU drops to Gen1
    - readings: {pcie.speed: [2.5, 16, 16], gpu.utilization: [80, 99, 99]}
      expected: {pcie.speed: 16}
      expect: silent # caught while waking up
    - readings: {pcie.speed: [2.5, 2.5], gpu.utilization: [0, 0]}
      expected: {pcie.speed: 16}
      expect: unknown
    - readings: {pcie.speed: [8, 8]}
      expected: {pcie.speed: 32}
      expect: unknown # MIG hides utilization
