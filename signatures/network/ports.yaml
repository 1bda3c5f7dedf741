- id: link-flapping
  title: A fabric link that keeps dropping
  on: nic
  when: {event: kernel.link_down, times: 3}
  tag: link-flap
  role: fault
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 10m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
    - {tag: port-down, scope: part, within: 1d, lead: 1d}
    - {tag: link-down, scope: part, within: 1d, lead: 1d}
  drain: true
  transient: true
  proven_by: [fabric-symptom, collective-timeout]
  layer: network
  owner: provider
  says: "{device} on {node} keeps losing its link"
  fix: Reseat the cable of {device} on {node} at both ends; replace it if the link drops again.
  check: Read `link_downed` of that port, and the switch's log.
  false_positives:
    - Work on the switch.
  tests:
    - {events: [{event: kernel.link_down}, {event: kernel.link_down}, {event: kernel.link_down}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: link-dropped
  title: A fabric link that dropped
  on: nic
  # A port that no job uses can drop too, so it takes the job's own network trouble to tie it.
  when: {any: [{event: kernel.link_down}, {event: job.port_down}]}
  tag: link-down
  role: suspicion
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 10m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  kills_within: 45m
  layer: network
  owner: provider
  says: "{device} on {node} lost its link"
  fix: Reseat the cable of {device} on {node} at both ends; replace it if the link drops again.
  check: Run `ibstat` on {node}, and read that port's `link_downed`.
  false_positives:
    - Work on the switch.
  tests:
    - {events: [{event: kernel.link_down}], expect: fires}
    - {events: [{event: kernel.hca_unwell}], expect: silent}
    - {expect: unknown}

- id: cable-error
  title: A faulty cable or transceiver
  on: nic
  when: {event: kernel.cable_error}
  tag: link-flap
  role: fault
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 10m}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
    - {tag: link-down, scope: part, within: 1d, lead: 1m}
  drain: true
  transient: true
  proven_by: [fabric-symptom, collective-timeout]
  layer: network
  owner: provider
  says: "{device} on {node} reports a fault in its cable or transceiver ({why})"
  fix: Replace the cable or transceiver of {device}; for a high temperature, check the airflow first.
  check: Run `mlxlink -m` for it on {node}.
  tests:
    - {events: [{event: kernel.cable_error}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: adapter-failed
  title: A fabric adapter that failed
  on: nic
  when: {event: kernel.hca_failed}
  tag: adapter
  role: fault
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 1d}
    - {tag: collective-timeout, scope: job, within: 3m, lead: 2m}
    - {tag: link-down, scope: part, within: 1d, lead: 1m}
    - {tag: link-flap, scope: part, within: 1d, lead: 1m}
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  layer: network
  owner: provider
  says: the firmware or hardware of {device} on {node} failed
  fix: Reboot {node}. If it returns, update the adapter's firmware, then replace it.
  check: Run `ibstat` on {node}.
  tests:
    - {events: [{event: kernel.hca_failed}], expect: fires}
    - {events: [{event: kernel.hca_unwell}], expect: silent}
    - {expect: unknown}

- id: adapter-unwell
  title: A fabric adapter in trouble
  on: nic
  when: {event: kernel.hca_unwell}
  tag: link-down
  role: suspicion
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 10m}
  drain: true
  proven_by: [fabric-symptom]
  kills_within: 45m
  layer: network
  owner: provider
  says: "{device} on {node} reported a firmware timeout or a health warning"
  fix: Reboot {node} if it returns.
  check: Read `devlink health` on {node}.
  tests:
    - {events: [{event: kernel.hca_unwell}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: port-down
  title: A fabric port that has gone down
  on: nic
  # A port with no cable is down too, but it never got an address.
  when: {all: [{above: ib.down, limit: 0}, {above: ib.addressed, limit: 0}]}
  tag: port-down
  role: fault
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: job, within: 1d}
    - {tag: collective-timeout, scope: job, within: 1d}
  drain: true
  transient: true
  proven_by: [fabric-symptom, collective-timeout]
  layer: network
  owner: provider
  says: "{device} on {node} is down, though it has been up"
  fix: Reseat the cable of {device} on {node} at both ends; replace it if the link drops again.
  check: See whether that port is meant to be cabled.
  tests:
    - {readings: {ib.down: [1], ib.addressed: [1]}, expect: fires}
    - {readings: {ib.down: [1], ib.addressed: [0]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: port-odd-one-out
  title: A fabric port that is not up like the rest
  on: nic
  when: {any: [{above: ib.unconfigured, limit: 0}, {event: ib.down_unlike_peers}]}
  tag: link-down
  role: suspicion
  effect: kills
  causes:
    - {tag: fabric-symptom, scope: node, within: 1d}
  layer: network
  owner: provider
  says: "{device} on {node} is not active"
  fix: Check its cable, and that the subnet manager runs.
  check: Compare with `ibstat` on a like node.
  tests:
    - {readings: {ib.unconfigured: [1]}, expect: fires}
    - {readings: {ib.unconfigured: [0]}, events: [], expect: silent}
    - {expect: unknown}

- id: port-below-rate
  title: A fabric link below its rate
  on: nic
  when: {off_expected: ib.rate}
  tag: slow-link
  role: fault
  effect: slows
  drain: true
  layer: network
  owner: provider
  says: "{device} on {node} runs at {value} where {expected} is expected"
  fix: Reseat or replace the cable of {device}.
  check: Compare with `ibstat` on a like node.
  false_positives:
    - A port that serves a slower network, such as storage.
  tests:
    - {readings: {ib.rate: [100]}, expected: {ib.rate: 400}, expect: fires}
    - {readings: {ib.rate: [400]}, expected: {ib.rate: 400}, expect: silent}
    - {readings: {ib.rate: [100]}, expect: unknown}
