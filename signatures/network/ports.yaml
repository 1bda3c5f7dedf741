- defaults: {on: nic}

- id: link-flapping
  title: A fabric link that keeps dropping
  when: {event: kernel.link_down, times: 3}
  tag: link-flap
  role: fault
  kills: {transient: true, needs_proof: true, fatal_within: 2m}
  causes: [any-fabric-error, port-down, link-down]
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  says: "{device} on {node} keeps losing its link"
  fix: Reseat the cable of {device} on {node} at both ends; replace it if the link drops again.
  check: Read `link_downed` of that port, and the switch's log.
  false_positives: [Work on the switch.]
  tests:
    - {events: [{event: kernel.link_down}, {event: kernel.link_down}, {event: kernel.link_down}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: link-dropped
  title: A fabric link that dropped
  # A port that no job uses can drop too, so it takes the job's own network trouble to tie it.
  when: {any: [{event: kernel.link_down}, {rose: ib.link_downed}, {rose: net.link_downed}, {event: job.port_down}]}
  tag: link-down
  role: suspect
  kills: {within: 45m, fatal_within: 2m}
  causes: [any-fabric-error]
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  says: "{device} on {node} lost its link"
  fix: Reseat the cable between {device} on {node} and {far_end}; replace it if the link drops again.
  check: Run `ibstat` or `ethtool` on {node}, and read that port's `link_downed` or `carrier_down_count`.
  false_positives: [Work on the switch.]
  tests:
    - {events: [{event: kernel.link_down}], expect: fires}
    - {readings: {ib.link_downed: [3, 4]}, expect: fires}
    - {events: [{event: kernel.hca_unwell}], readings: {ib.link_downed: [3, 3], net.link_downed: [1, 1]}, expect: silent}
    - {events: [], readings: {ib.link_downed: [3, 0], net.link_downed: [1, 1]}, expect: unknown}

- id: cable-error
  title: A faulty cable or transceiver
  when: {event: kernel.cable_error}
  tag: link-flap
  role: fault
  kills: {transient: true, needs_proof: true, fatal_within: 2m}
  causes: [any-fabric-error, {tag: link-down, lead: 1m}, {tag: port-down, lead: 1m}]
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  says: "{device} on {node} reports a fault in its cable or transceiver ({why})"
  fix: Replace the cable or transceiver of {device}; for a high temperature, check the airflow first.
  check: Run `mlxlink -m` for it on {node}.
  false_positives: [A cable of a make that the adapter's firmware does not accept.]
  tests:
    - {events: [{event: kernel.cable_error}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: adapter-failed
  title: A fabric adapter that failed
  when: {event: kernel.hca_failed}
  tag: adapter
  role: fault
  causes:
    - {tag: fabric-symptom, within: 1d}
    - collective-timeout
    - {tag: link-down, lead: 1m}
    - {tag: link-flap, scope: part, within: 1d, lead: 1m}
    - {tag: port-down, lead: 1m}
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  says: the firmware or hardware of {device} on {node} failed
  fix: Reboot {node}. If it returns, update the adapter's firmware, then replace it.
  check: Run `ibstat` on {node}.
  false_positives: [A firmware update or reset under way.]
  tests:
    - {events: [{event: kernel.hca_failed}], expect: fires}
    - {events: [{event: kernel.hca_unwell}], expect: silent}
    - {expect: unknown}

- id: adapter-unwell
  title: A fabric adapter in trouble
  when:
    any:
      - {event: kernel.hca_unwell, besides: {why: [transmit, hardware]}}
      - {event: kernel.hca_unwell, where: {why: [hardware]}, says: "{device} on {node} reported an error that it could not correct"}
      - {event: kernel.hca_unwell, where: {why: [transmit]}, says: "{device} on {node} stopped sending, and its driver reset it"}
  tag: link-down
  role: suspect
  kills: {within: 45m}
  causes: [fabric-symptom]
  drain: true
  proven_by: [fabric-symptom]
  says: "{device} on {node} reported a firmware timeout or a health warning"
  fix: Reboot {node} if it returns.
  check: Read `devlink health` on {node}.
  false_positives: [A counter that another monitor reads from an adapter which does not offer it.]
  tests:
    - {events: [{event: kernel.hca_unwell}], expect: fires}
    - {events: [{event: kernel.link_down}], expect: silent}
    - {expect: unknown}

- id: port-down
  title: A fabric port that has gone down
  # A port with no cable is down too, but it never got an address.
  when:
    any:
      - all: [{above: ib.down, limit: 0}, {above: ib.addressed, limit: 0}]
      - {off_expected: ib.up, origin: [past], while: {below: ib.unconfigured, limit: 1}}
      - off_expected: ib.up
        while: {below: ib.unconfigured, limit: 1}
        says: "{device} on {node} is down, where it is expected to be up"
      - {off_expected: net.up, origin: [configuration, past]}
  role: fault
  kills: {transient: true, needs_proof: true, fatal_within: 2m}
  slows: {gpus: null}
  causes:
    - {tag: fabric-symptom, within: 1d}
    - {tag: collective-timeout, within: 10m}
    - {tag: sockets, scope: job, within: 1m}
    - link-down
  drain: true
  proven_by: [fabric-symptom, collective-timeout]
  says: "{device} on {node} is down, though it has been up"
  fix: Reseat the cable between {device} on {node} and {far_end}; replace it if the link drops again.
  check: See whether that port is meant to be cabled.
  false_positives: ["A port that is not meant to be cabled: `harbor accept` it."]
  tests:
    - {readings: {ib.down: [1], ib.addressed: [1]}, expect: fires}
    - {readings: {ib.up: [1, 0], ib.unconfigured: [0, 0]}, expected: {ib.up: 1}, origin: past, expect: fires}
    - readings: {ib.down: [1], ib.addressed: [0], ib.up: [0], ib.unconfigured: [0], net.up: [0]}
      expected: {ib.up: 0, net.up: 0}
      expect: silent # never cabled
    - {readings: {}, expect: unknown}

- id: port-odd-one-out
  title: A fabric port that is not up like the rest
  when: {any: [{lasted: {above: ib.unconfigured, limit: 0}, at_least: 1m}, {event: ib.down_unlike_peers}]}
  unless: {above: ib.up, limit: -1} # sysfs tells more, for `port-unconfigured`
  tag: link-down
  role: suspect
  causes: [{tag: fabric-symptom, scope: node, within: 1d}]
  says: "{device} on {node} is not active"
  fix: Check its cable, and that the subnet manager runs.
  check: Compare with `ibstat` on a like node.
  false_positives: ["A port that is not meant to be cabled, or one in the seconds after it came up."]
  tests:
    - {readings: {ib.unconfigured: [1]}, expect: fires}
    - {readings: {ib.unconfigured: [0]}, events: [], expect: silent}
    - {expect: unknown}

- id: port-below-rate
  title: A fabric link below its rate
  when: {any: [{off_expected: ib.rate}, {off_expected: net.rate, origin: [configuration, past]}]}
  tag: slow-link
  role: fault
  slows: true
  drain: true
  causes: [congestion, paused]
  says: "{device} on {node} runs at {value} where {expected} is expected"
  fix: Reseat or replace the cable between {device} on {node} and {far_end}.
  check: Compare with `ibstat` on a like node.
  false_positives: ["A port that serves a slower network, such as storage."]
  tests:
    - {readings: {ib.rate: [100]}, expected: {ib.rate: 400}, expect: fires}
    - {readings: {ib.rate: [400], net.rate: [25]}, expected: {ib.rate: 400, net.rate: 25}, expect: silent}
    - {readings: {ib.rate: [100]}, expect: unknown}
