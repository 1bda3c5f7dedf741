- id: driver-out-of-step
  title: A driver unlike its peers'
  on: driver
  when: {event: peers.other_version}
  tag: version
  role: warning
  wear: false
  says: "{node} runs driver {version} where {peers} like nodes run {usual}"
  fix: Install driver {usual} on {node}, with the Fabric Manager of that version.
  check: Compare `nvidia-smi` on {node} with a like node.
  false_positives: ["An upgrade under way, or a trial on a few nodes: `harbor accept` it."]
  tests:
    - events: [{event: peers.other_version, version: "550.54", usual: "580.82", peers: 11}]
      expect: fires
      says: node1 runs driver 550.54 where 11 like nodes run 580.82
    - {events: [], expect: silent}
    - {expect: unknown}

- id: firmware-out-of-step
  title: Firmware unlike its peers'
  on: [gpu, nic, drive]
  when: {event: peers.other_version}
  tag: version
  role: warning
  wear: false
  says_several: "{count} devices of {node} run other firmware than their peers, such as {version} against {usual}"
  says: "{device} runs firmware {version} where {peers} like devices run {usual}"
  fix: Bring the firmware on {node} in step with its peers at the next maintenance.
  check: Compare the versions in `harbor nodes {node} --json` with a like node's.
  false_positives: ["A replacement from a later batch: `harbor accept` it."]
  tests:
    - {events: [{event: peers.other_version}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}
