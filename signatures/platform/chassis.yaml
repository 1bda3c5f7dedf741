# A BMC's word is a job's cause only together with an effect on the node, so each of these is `proven_by` one.
- id: fan-failed
  title: A failed fan
  on: fan
  when: &failed {any: [{above: sensor.failed, limit: 0}, {event: bmc.logged, where: {trouble: [failed]}}]}
  shows: [sensor.fan_speed]
  tag: fan
  role: fault
  slows: true
  causes: [overheated, cpu-throttled, hot-sensor, {tag: heat, scope: node, within: 10m, lead: 2m, during: true},
           {tag: warm, scope: node, within: 10m, lead: 2m, during: true}]
  proven_by: [heat, overheated, cpu-throttled]
  drain: proven
  says: "{device} of {node} has stopped or is too slow"
  fix: Replace {device} of {node}.
  check: Read `ipmitool sdr type Fan` on {node}.
  false_positives: ["An empty bay, or a slow fan under a limit set for another model. List it in `ignore_devices`."]
  tests:
    - {readings: {sensor.failed: [0, 1], sensor.fan_speed: [9000, 0]}, expect: fires}
    - {events: [{event: bmc.logged, trouble: failed}], expect: fires}
    - {readings: {sensor.failed: [0], sensor.fan_duty: [23]}, events: [], expect: silent}
    - {events: [], expect: unknown}

- id: supply-failed
  title: A failed power supply
  on: supply
  when: *failed
  tag: supply
  role: fault
  slows: true
  causes:
    - {tag: power-brake, scope: node, within: 2m, lead: 2m, during: true}
    - {tag: power-limit, scope: node, within: 2m, lead: 2m, during: true}
    - {tag: hardware-slowdown, scope: node, within: 2m, lead: 2m, during: true}
    - {tag: cpu-throttled, within: 2m}
  proven_by: [power-brake, power-limit, hardware-slowdown]
  drain: proven
  says: "{device} of {node} has failed or has no power"
  fix: Check the cord and the breaker of {device} of {node}, then replace the supply.
  check: Read `ipmitool sdr type "Power Supply"` on {node}.
  false_positives: [A spare supply that is left unplugged. List it in `ignore_devices`.]
  tests:
    - {readings: {sensor.failed: [1]}, expect: fires}
    - {readings: {sensor.failed: [0], sensor.power: [429]}, events: [], expect: silent}
    - {events: [], expect: unknown}

- id: inlet-too-hot
  title: Air that is too hot at the inlet
  on: inlet
  when: *failed
  shows: [sensor.temperature]
  tag: hot-air
  role: fault
  slows: true
  causes: [overheated, cpu-throttled, hot-sensor, {tag: heat, scope: node, within: 10m, lead: 2m, during: true},
           {tag: warm, scope: node, within: 10m, lead: 2m, during: true}]
  proven_by: [heat, overheated, cpu-throttled]
  says: "{device} of {node} is over its critical limit"
  fix: Look at the cooling in front of {node}, and for missing blanking panels or exhaust that flows back.
  check: Compare `ipmitool sdr type Temperature` on {node} with its neighbours in the rack.
  false_positives: [A faulty sensor.]
  tests:
    - {readings: {sensor.failed: [1], sensor.temperature: [45]}, expect: fires}
    - {readings: {sensor.failed: [0], sensor.temperature: [25]}, events: [], expect: silent}
    - {events: [], expect: unknown}

- id: sensor-critical
  title: A sensor past its critical limit
  on: sensor
  when: *failed
  shows: [sensor.temperature]
  tag: hot-sensor
  role: suspect
  slows: true
  says: "{device} of {node} is past its critical limit"
  fix: Read the BMC's event log of {node}, and look at the part that the sensor names.
  check: Read `ipmitool sensor` on {node}.
  false_positives: [A sensor of a part that is not fitted. List it in `ignore_devices`.]
  tests:
    - {readings: {sensor.failed: [1]}, expect: fires}
    - {readings: {sensor.failed: [0], sensor.warning: [1]}, events: [], expect: silent}
    - {events: [], expect: unknown}

- id: sensor-warning
  title: A fan, supply or inlet past a warning limit
  on: [fan, supply, inlet]
  when: {above: sensor.warning, limit: 0}
  unless: {above: sensor.failed, limit: 0}
  shows: [sensor.temperature, sensor.fan_speed]
  role: warning
  says: "{device} of {node} is past a warning limit"
  fix: Look at it before it becomes critical.
  check: Read `ipmitool sensor` on {node}.
  false_positives: [A limit that is set too tight.]
  tests:
    - {readings: {sensor.warning: [1], sensor.failed: [0]}, expect: fires}
    - {readings: {sensor.warning: [0]}, expect: silent}
    - {expect: unknown}

- id: bmc-logged-error
  title: A hardware error in the BMC's log
  on: node
  when: {event: bmc.logged, where: {trouble: [memory, bus, processor]}}
  tag: bmc-error
  role: suspect
  kills: {within: 45m}
  causes: [{tag: crash, within: 2m}, any-node-down]
  proven_by: [crash, node-down]
  drain: true
  says: the BMC of {node} logged a fatal {trouble} error
  fix: Read `ipmitool sel elist` on {node}, and reseat or replace the part that it names.
  check: Compare its time with the kernel log of {node}.
  false_positives: [A bus error that a GPU reset or a reboot brought about.]
  tests:
    - {events: [{event: bmc.logged, trouble: bus}], expect: fires}
    - {events: [{event: bmc.logged, trouble: throttled}], expect: silent}
    - {expect: unknown}

- id: room-too-hot
  title: Heat in the machine room
  on: room
  gathers: {tags: [heat, overheated, hot-air], nodes: 3, share: 0.25, within: 10m}
  tag: room-heat
  role: fault
  slows: true
  causes:
    - {tag: warm, scope: job, within: 10m, lead: 1h, during: true}
    - {tag: cpu-throttled, scope: job, within: 10m, lead: 10m, during: true}
    - collective-timeout
  says: "{count} nodes ({nodes}) are too hot at once, so the fault is in the room's cooling and in none of them"
  fix: Look at the cooling of the room, row or rack that they share. Drain no node for it.
  check: Read the room's temperatures, and those at these nodes' inlets.
  false_positives: [A model of node that cannot cool its GPUs at full load in any room.]
  tests:
    - {onsets: [0, 60, 200], nodes: 12, expect: fires}
    - {onsets: [0, 60], nodes: 3, expect: silent}
    - {onsets: [0, 60, 200], nodes: 48, expect: silent}

- id: room-power
  title: Power trouble in the machine room
  on: room
  gathers: {tags: [power-brake, supply, power-limit], nodes: 3, share: 0.25}
  role: fault
  slows: true
  says: "{count} nodes ({nodes}) are short of power at once, so the fault is in their feed or its cap and in none of them"
  fix: Look at the feed, breaker or power cap that they share. Drain no node for it.
  check: Read the power distribution units of these nodes' racks.
  false_positives: [A power limit that was lowered across the fleet on purpose. Set `expected`.]
  tests:
    - {onsets: [0, 1, 2], nodes: 12, expect: fires}
    - {onsets: [0, 7200, 14400], nodes: 12, expect: silent}
