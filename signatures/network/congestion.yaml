- defaults: {on: nic}

- id: lossless-drops
  title: Drops on a lossless priority
  tune: {packets: 10}
  when: {rose: net.lossless_drops, by_at_least: $packets}
  role: fault
  slows: true
  causes: [retransmits, {tag: fabric-symptom, within: 3m, lead: 2m, during: true}, collective-timeout]
  says: "{device} on {node} dropped {rise} packets of a priority that PFC should keep lossless"
  fix: Make the PFC priority, DSCP mapping and cable length of {device} on {node} agree with those of {far_end}.
  check: Compare `mlnx_qos -i {interface}` on {node} with the switch's settings.
  false_positives: [Other traffic that is marked with the lossless priority by mistake.]
  tests:
    - {readings: {net.lossless_drops: [0, 800]}, expect: fires}
    - {readings: {net.lossless_drops: [800, 800], net.drops: [0, 900]}, expect: silent} # old, or on a lossy priority
    - {expect: unknown}

- id: pause-storm
  title: A pause storm
  when: {rose: net.pause_storms}
  shows: [net.pausing_share]
  tag: pausing
  role: fault
  slows: true
  causes: [paused, congestion, pausing, lossless-drops, collective-timeout]
  drain: true
  says: "{device} on {node} stopped taking packets in, and paused the network for so long that it reported a storm"
  fix: Check the PCIe link and the firmware of {device}, and the memory load of {node}; reboot it if the storm goes on.
  check: Read `tx_pause_storm_warning_events` in `ethtool -S {interface}` on {node}.
  false_positives: [A reset of the adapter.]
  tests:
    - {readings: {net.pause_storms: [0, 2]}, expect: fires}
    - {readings: {net.pause_storms: [2, 2], net.paused_share: [80]}, expect: silent} # a victim
    - {expect: unknown}

- id: port-pausing
  title: An adapter that pauses the network
  tune: {percent_of_time: 10, times_its_peers: 4}
  when:
    lasted: {above: net.pausing_share, limit: expected, scale: $times_its_peers, floor: $percent_of_time}
    at_least: 1m
  tag: pausing
  role: suspect
  slows: true
  causes: [paused, congestion, pausing, lossless-drops, collective-timeout]
  proven_by: [paused, slowdown]
  drain: true
  says: "{device} on {node} pauses the network {value} of the time, and its peers {expected}"
  fix: It cannot take in what arrives. Check the PCIe link of {device}, and the memory load of {node}.
  check: Compare `tx_prio*_pause_duration` in `ethtool -S {interface}` on {node} with a like node.
  false_positives: [A rank that all the others send to.]
  tests:
    - {readings: {net.pausing_share: [45]}, expected: {net.pausing_share: 0.2}, expect: fires}
    - {readings: {net.pausing_share: [14]}, expected: {net.pausing_share: 12}, expect: silent}
    - {readings: {net.pausing_share: [45]}, expect: unknown}

- id: port-paused
  title: An adapter that the network pauses
  tune: {percent_of_time: 20}
  when: {lasted: {above: net.paused_share, limit: $percent_of_time}, at_least: 1m}
  tag: paused
  role: symptom
  slows: true
  says_several: "{count} adapters of {node} are paused by the network; they are its victims"
  says: "{device} on {node} is paused by the network {value} of the time; it is a victim"
  fix: Find the port that sends the pauses, starting at {far_end}. Nothing is wrong on {node}.
  check: Read the pause counters of {far_end} and its uplinks.
  false_positives: [A job that sends more than the fabric's uplinks carry.]
  tests:
    - {readings: {net.paused_share: [60]}, expect: fires}
    - {readings: {net.paused_share: [2]}, expect: silent}
    - {expect: unknown}

- id: ecn-marking-sustained
  title: Sustained ECN marking
  tune: {percent_of_packets: 10}
  when: {lasted: {above: net.ecn_share, limit: $percent_of_packets}, at_least: 2m}
  tag: congestion
  role: suspect
  slows: true
  says_several: congestion marks a large share of the packets that reach {count} adapters of {node}
  proven_by: [slowdown]
  says: congestion marks {value} of the packets that reach {device} on {node}
  fix: Find the full link on the way to {far_end}, and look at its load balancing. The adapter is not at fault.
  check: Read the queue and ECN counters of {far_end} and its uplinks.
  false_positives: [Congestion control at work under a job that sends to one rank from many.]
  tests:
    - {readings: {net.ecn_share: [35, 40]}, expect: fires}
    - {readings: {net.ecn_share: [1, 30, 2, 1, 1, 2, 1, 1, 2], net.cnp_sent: [0, 90000, 95000]}, expect: silent}
    - {expect: unknown}

- id: port-congested
  title: A fabric port that waits far more than its peers
  tune: {times_its_peers: 10, ticks_a_second: 1000000}
  when: {lasted: {above: ib.wait_rate, limit: expected, scale: $times_its_peers, floor: $ticks_a_second}, at_least: 1m}
  tag: congestion
  role: suspect
  slows: true
  says_several: "{count} adapters of {node} wait for credit far more than their peers"
  proven_by: [slowdown]
  says: "{device} on {node} waits for credit at {value}, and its peers at {expected}"
  fix: Find the full or slow link beyond {far_end}. The adapter is not at fault.
  check: Run `ibqueryerrors --data` or look in UFM for the busiest links of that switch.
  false_positives: [Peers that carry less of the job's traffic.]
  tests:
    - {readings: {ib.wait_rate: [40000000]}, expected: {ib.wait_rate: 200000}, expect: fires}
    - {readings: {ib.wait_rate: [40000000]}, expected: {ib.wait_rate: 30000000}, expect: silent} # any busy collective
    - {readings: {ib.wait_rate: [40000000]}, expect: unknown}

- id: port-held-up
  title: A fabric port that is held up more than its peers
  # A tick is the vendor's choice, so the floor is 3% of the time at a slow one of 1 us. That is too little to blame one
  # port for. It counts where the ports of several nodes show it at one switch.
  tune: {times_its_peers: 10, ticks_a_second: 30000, percent_of_time: 1}
  when:
    any:
      - lasted: {above: ib.wait_rate, limit: expected, scale: $times_its_peers, floor: $ticks_a_second}
        at_least: 2m
      - lasted: {above: net.paused_share, limit: expected, scale: $times_its_peers, floor: $percent_of_time}
        at_least: 2m
        says: "{device} on {node} is paused {value} of the time, and its peers {expected}"
  tag: congestion
  role: suspect
  slows: {only: true}
  says: "{device} on {node} waits for credit at {value}, and its peers at {expected}"
  fix: Find the full or slow link beyond {far_end}. The adapter is not at fault.
  check: Read the load of the uplinks of {far_end}.
  false_positives: [Peers that carry less of the job's traffic.]
  tests:
    - {readings: {ib.wait_rate: [200000]}, expected: {ib.wait_rate: 2000}, expect: fires}
    - {readings: {net.paused_share: [6]}, expected: {net.paused_share: 0.1}, expect: fires}
    - readings: {ib.wait_rate: [200000], net.paused_share: [6]}
      expected: {ib.wait_rate: 90000, net.paused_share: 4}
      expect: silent
    - {readings: {ib.wait_rate: [200000]}, expect: unknown}

- id: packets-discarded
  title: A fabric port that discards packets
  on: [nic, switch-port]
  tune: {in_5m: 400}
  when: {rose: ib.discards, by_at_least: $in_5m, within: 5m}
  unless: {rose: ib.link_downed} # a link that is down discards all that it is given
  tag: congestion
  role: suspect
  slows: true
  says: "{device} discarded {rise} packets that waited too long"
  fix: Find the port beyond it that stopped taking packets in.
  check: Run `ibqueryerrors` for that switch.
  false_positives: [Packets for a node that has just gone down.]
  tests:
    - {readings: {ib.discards: [0, 900]}, expect: fires}
    - {readings: {ib.discards: [0, 900], ib.link_downed: [0, 1]}, expect: silent}
    - {expect: unknown}

- id: retransmits
  title: An adapter that resends far more than its peers
  tune: {percent_of_packets: 1, times_its_peers: 5}
  when:
    lasted: {above: net.retransmit_share, limit: expected, scale: $times_its_peers, floor: $percent_of_packets}
    at_least: 1m
  role: suspect
  slows: true
  proven_by: [slowdown]
  says: "{device} on {node} resends {value} of its packets, and its peers {expected}"
  fix: Look for drops on the way from {far_end}. In a cloud, report the instance or replace it.
  check: Run an all-reduce between {node} and two different nodes.
  false_positives: [The node that it sends to is the one that is unwell.]
  tests:
    - {readings: {net.retransmit_share: [6]}, expected: {net.retransmit_share: 0.01}, expect: fires}
    - {readings: {net.retransmit_share: [2]}, expected: {net.retransmit_share: 1.5}, expect: silent}
    - {readings: {net.retransmit_share: [6]}, expect: unknown}
