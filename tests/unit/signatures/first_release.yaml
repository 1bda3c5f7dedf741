- {id: hbm-hot, tune: {above_celsius: 80}}           # change a limit
- {id: fan-failed, fix: Open a ticket with Facilities.}  # or any other key
- {id: iommu-in-the-way, disabled: true}

- {log: kernel, event: kernel.leak, match: 'cdu (?P<loop>\d+): coolant leak'}
- id: coolant-leak                                   # a new one
  title: A coolant leak
  on: node
  when: {event: kernel.leak}
  tag: leak
  role: fault
  effect: kills
  layer: platform
  owner: provider
  says: loop {loop} of {node} leaks
  fix: Power {node} off.
  check: Look under the tray.
  tests:
    - {events: [{event: kernel.leak, loop: 2}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}
