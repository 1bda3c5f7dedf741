"""A signature file as a site would write it."""

OURS = """
- event: kernel.leak
  match: 'cdu (?P<loop>\\d+): coolant leak'
- id: coolant-leak
  title: A coolant leak
  on: node
  when: {event: kernel.leak}
  tag: leak
  role: fault
  effect: kills
  layer: platform
  owner: provider
  drain: true
  says: loop {loop} of {node} leaks
  fix: Power {node} off.
  check: Look under the tray.
  tests:
    - {events: [{event: kernel.leak, loop: 2}], expect: fires, says: loop 2 of node1 leaks}
    - {events: [], expect: silent}
    - {expect: unknown}
"""
