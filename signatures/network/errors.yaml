- defaults: {on: nic}

- id: port-flapping
  title: A fabric link that keeps dropping
  tune: {drops: 3}
  when:
    any:
      - {rose: ib.link_downed, by_at_least: $drops, within: 1d}
      - {rose: net.link_downed, by_at_least: $drops, within: 1d}
  tag: link-flap
  role: fault
  kills: {needs_proof: true, fatal_within: 2m}
  slows: {gpus: null}
  causes: [any-fabric-error, port-down, link-down, {tag: link-flap, scope: part, within: 1d, lead: 1d}, link-wear]
  proven_by: [fabric-symptom, collective-timeout]
  drain: true
  says: "{device} on {node} lost its link to {far_end} {rise} times"
  fix: Reseat the cable between {device} on {node} and {far_end}; replace it if the link drops again.
  check: Read `link_downed` of that port, and the switch's log.
  false_positives: ["Work on the switch, or a driver that was reloaded several times."]
  tests:
    - {readings: {ib.link_downed: [2, 3, 5]}, expect: fires, says: nic0 on node1 lost its link to its switch 3 times}
    - {readings: {ib.link_downed: [40, 41], net.link_downed: [0, 0]}, expect: silent}
    - {readings: {ib.link_downed: [255, 255], net.link_downed: [0, 0]}, expect: unknown} # stuck at its maximum

- id: port-unconfigured
  title: A fabric port that no subnet manager has set up
  when: {lasted: {off_expected: ib.up, while: {above: ib.unconfigured, limit: 0}}, at_least: 1m}
  tag: port-down
  role: fault
  kills: {transient: true, needs_proof: true}
  causes: [{tag: fabric-symptom, within: 1d}, link-down]
  proven_by: [fabric-symptom]
  drain: proven
  says: "{device} on {node} has a link, and no subnet manager has set it up"
  fix: See that the subnet manager runs and reaches {far_end}, then reset the port. Its cable is not shown to be at fault.
  check: Run `sminfo` and `ibstat` on {node}.
  false_positives: [The first seconds after a link comes up.]
  tests:
    - {readings: {ib.up: [0], ib.unconfigured: [1]}, expected: {ib.up: 1}, expect: fires}
    - {readings: {ib.up: [0], ib.unconfigured: [1]}, expected: {ib.up: 0}, expect: silent}
    - {expect: unknown}

- id: link-errors
  title: A fabric link with many errors
  tune: &many {errors_in_1h: 120, retrainings_in_10m: 10}
  when: &erring
    any:
      - {rose: ib.symbol_errors, by_at_least: $errors_in_1h, within: 1h}
      - {rose: ib.receive_errors, by_at_least: $errors_in_1h, within: 1h}
      - {rose: ib.integrity_errors, by_at_least: 3}
      - {rose: ib.overruns, by_at_least: 3}
      - {rose: ib.link_recoveries, by_at_least: $retrainings_in_10m, within: 10m}
      - {rose: net.crc_errors, by_at_least: $errors_in_1h, within: 1h}
      - {rose: net.fec_uncorrected, by_at_least: $errors_in_1h, within: 1h}
  shows: [ib.bit_error_rate, net.bit_error_rate]
  role: fault
  slows: true
  causes: [link-wear, congestion, retransmits, {tag: collective-timeout, during: true},
           {tag: fabric-symptom, within: 3m, during: true}]
  proven_by: [fabric-symptom]
  drain: true
  says: "{device} on {node} had {rise} errors on its cable to {far_end}"
  fix: Clean and reseat the cable between {device} on {node} and {far_end}; then replace it, then try another switch port.
  check: Run `mlxlink -d {device} -c -m` on {node}, and read the same counters on the switch.
  false_positives: [A burst while the cable is pulled or the switch restarts.]
  tests:
    - readings: {ib.symbol_errors: [0, 200, 900]}
      expect: fires
      says: nic0 on node1 had 900 errors on its cable to its switch
    - {readings: {net.crc_errors: [10, 5000]}, expect: fires}
    - &clean
      readings:
        ib.symbol_errors: [500, 501]
        ib.receive_errors: [9, 9]
        ib.integrity_errors: [0, 0]
        ib.overruns: [0, 0]
        ib.link_recoveries: [2, 2]
        ib.ack_timeouts: [0, 9000] # a victim of another rank
        net.crc_errors: [0, 0]
        net.fec_uncorrected: [0, 0]
        net.fec_corrected: [0, 32000000] # FEC at work
      expect: silent
    - {readings: {ib.symbol_errors: [65535, 65535]}, expect: unknown}

- id: switch-port-errors
  title: A switch port with many errors
  on: switch-port
  tune: *many
  when: *erring
  role: fault
  slows: true
  causes:
    - {tag: link-errors, scope: path, within: 1d, lead: 1d}
    - {tag: link-wear, scope: path, within: 14d, lead: 14d}
    - link-wear
    - {tag: any-fabric-error, within: 6m, lead: 6m, during: true}
  proven_by: [link-errors, fabric-symptom]
  drain: true
  says: "{device} had {rise} errors on its cable from {near_end} on {node}"
  fix: Clean and reseat the cable between {device} and {near_end} on {node}; then replace it, then try another switch port.
  check: Run `ibqueryerrors` for that switch.
  false_positives: [A burst while the cable is pulled.]
  tests:
    - {readings: {ib.symbol_errors: [0, 500]}, expect: fires}
    - *clean
    - {readings: {ib.symbol_errors: [500]}, expect: unknown}

- id: bit-errors-rising
  title: Bit errors that accumulate on a fabric link
  on: [nic, switch-port]
  tune: {in_2h: 4, in_a_week: 20} # four in two hours is a bit error rate of 1e-15 at 400 Gb/s
  when:
    any:
      - {trend: ib.symbol_errors, by_at_least: $in_2h, within: 2h}
      - {trend: ib.symbol_errors, by_at_least: $in_a_week, within: 7d, on_days: 2}
      - {trend: net.fec_uncorrected, by_at_least: $in_a_week, within: 7d}
      - {trend: ib.link_recoveries, by_at_least: 5, within: 7d, says: "{device} has lately had to retrain {rise} times"}
  tag: link-wear
  role: warning
  says: "{device} has lately had {rise} bit errors that FEC could not correct"
  fix: Clean and reseat the cable of {device} at both ends, before it drops.
  check: Watch the count in `harbor nodes {node}`.
  false_positives: [Work on the cable.]
  tests:
    - {daily: {ib.symbol_errors: [0, 10, 25]}, expect: fires}
    - {daily: {ib.symbol_errors: [500, 501, 501], net.fec_uncorrected: [0, 0], ib.link_recoveries: [9, 9]}, expect: silent}
    - {expect: unknown}

- id: crc-errors-rising
  title: Damaged or dropped packets that accumulate
  on: [nic, switch-port]
  tune: {damaged_in_a_week: 20, dropped_in_a_week: 10000}
  when:
    any:
      - {trend: net.crc_errors, by_at_least: $damaged_in_a_week, within: 7d}
      - {trend: ib.receive_errors, by_at_least: $damaged_in_a_week, within: 7d}
      - trend: net.drops
        by_at_least: $dropped_in_a_week
        within: 7d
        on_days: 2
        says: "{device} has dropped {rise} packets this week, on {days} days"
  tag: link-wear
  role: warning
  says: "{device} has received {rise} damaged packets this week"
  fix: For damage, clean and reseat the cable of {device}. For drops, look at its buffers and at congestion.
  check: Read the same counters on {far_end}.
  false_positives: [A cut-through switch passes on packets that another link damaged.]
  tests:
    - {daily: {net.crc_errors: [0, 15, 40]}, expect: fires}
    - {daily: {net.drops: [0, 8000, 19000]}, expect: fires}
    - {daily: {net.crc_errors: [900, 902], ib.receive_errors: [0, 0], net.drops: [0, 50000, 50000]}, expect: silent}
    - {expect: unknown}

- id: link-drops-rising
  title: A fabric link that drops from time to time
  tune: {in_a_week: 3}
  when:
    any:
      - {trend: ib.link_downed, by_at_least: $in_a_week, within: 7d}
      - {trend: net.link_downed, by_at_least: $in_a_week, within: 7d}
  tag: link-wear
  role: warning
  says: "{device} has lost its link {rise} times this week"
  fix: Reseat the cable between {device} on {node} and {far_end}; replace it if the link drops again.
  check: Read the switch's log.
  false_positives: [Work on the switch.]
  tests:
    - {daily: {ib.link_downed: [0, 1, 1, 3]}, expect: fires}
    - {daily: {ib.link_downed: [7, 8], net.link_downed: [2, 2]}, expect: silent}
    - {expect: unknown}
