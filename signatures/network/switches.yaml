- defaults: {on: switch}

- id: switch-dropped-links
  title: A switch that dropped its links
  gathers: {tags: [link-down, port-down, link-flap], nodes: 2, share: 0.25, within: 1m}
  tag: switch-down
  role: fault
  kills: {within: 45m, transient: true, needs_proof: true, fatal_within: 2m}
  slows: {gpus: null}
  causes: [any-fabric-error, {tag: link-errors, scope: job, within: 2m, lead: 2m}]
  proven_by: [fabric-symptom, collective-timeout]
  says: "{count} nodes ({nodes}) lost their links to {device} at once, so the fault is in none of them"
  fix: Look at the power, the log and the uptime of {device}. Drain no node for it.
  check: Read the uptime and the log of {device}.
  false_positives: [Work on the switch or its cables.]
  tests:
    - {onsets: [0, 4], nodes: 4, expect: fires}
    - {onsets: [0, 3600], nodes: 4, expect: silent}
    - {onsets: [0, 4], nodes: 32, expect: silent}

- id: switch-erring
  title: A switch with errors on many ports
  gathers: {tags: [link-errors, switch-port-errors], nodes: 2, share: 0.5}
  tag: switch-errors
  role: fault
  slows: true
  causes: [{tag: collective-timeout, during: true}, {tag: fabric-symptom, within: 3m, during: true}]
  says: "{count} nodes ({nodes}) have errors on their links to {device} at once, so the fault is in none of them"
  fix: Check the temperature, the power and the firmware of {device}. Drain no node for it.
  check: Read the sensors and the log of {device}.
  false_positives: [A bad batch of cables.]
  tests:
    - {onsets: [0, 60, 90], nodes: 4, expect: fires}
    - {onsets: [0, 60], nodes: 16, expect: silent}

- id: switch-congested
  title: Congestion at a switch
  gathers: {tags: [congestion, paused], nodes: 2, share: 0.25}
  tag: congestion
  role: suspect
  slows: true
  proven_by: [slowdown]
  says: "{count} nodes ({nodes}) are held up at {device}, and are its victims"
  fix: Look for a failed or full uplink of {device}. Drain no node for it.
  check: Read the state and the load of the uplinks of {device}.
  false_positives: [A job that sends more than the uplinks carry.]
  tests:
    - {onsets: [0, 30], nodes: 4, expect: fires}
    - {onsets: [0], nodes: 4, expect: silent}
