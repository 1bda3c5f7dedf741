- defaults: {on: rank}

- id: printed-adapter-failed
  title: A fabric adapter that told the job of its failure
  on: nic
  when: {event: job.adapter_failed}
  tag: link-down
  role: fault
  causes: [{tag: fabric-symptom, lead: 1m}, {tag: link-down, within: 10m, lead: 1m}]
  drain: true
  says: "{device} on {node} reported a fatal error of the adapter itself"
  fix: Reboot {node}. If it returns, update the adapter's firmware, then replace it.
  check: Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: [A firmware update or reset under way.]
  tests:
    - {events: [{event: job.adapter_failed}], expect: fires}
    - {events: [{event: job.port_down}], expect: silent}
    - {expect: unknown}

- id: no-transport
  title: A network transport that could not be used
  when: {event: job.no_transport}
  role: suspect
  causes: [exception]
  layer: framework
  says: "{device} found no network transport that it could use; a setting may name one that the job's environment lacks"
  fix: Make the check, then run the job again.
  check: >-
    Run with NCCL_DEBUG=INFO, and compare NCCL_NET, NCCL_IB_HCA and any NVSHMEM settings with the site's. A container
    needs the network plugin and /dev/infiniband.
  shortlist:
    - layer: network
      owner: provider
      says: the adapters of {node} are down, or lack a driver
      check: Run `ibstat` on {node}, outside any container.
  false_positives: [A setting that fits the site's other nodes.]
  tests:
    - {events: [{event: job.no_transport}], expect: fires}
    - {events: [{event: job.bad_interface}], expect: silent}
    - {expect: unknown}

- id: bootstrap-garbled
  title: An unexpected message in NCCL's set-up
  when: {event: job.bootstrap_garbled}
  tag: rendezvous
  role: suspect
  causes: [exception]
  layer: framework
  says: >-
    {device} got an unexpected message while NCCL was setting up; the ranks may differ in their NCCL version, settings
    or world size
  fix: Make the check, then run the job again.
  check: Run with NCCL_DEBUG=INFO, and compare the versions and NCCL_ settings that the ranks print.
  shortlist:
    - layer: network
      owner: provider
      says: something else, such as a port scanner or a health probe, connected to NCCL's port
      check: Ask whether anything scans the ports of {node}.
  false_positives: [A rank that started again while the others waited.]
  tests:
    - {events: [{event: job.bootstrap_garbled}], expect: fires}
    - {events: [{event: job.collective_mismatch}], expect: silent}
    - {expect: unknown}

- id: dispatch-timeout
  title: An exchange between experts that timed out
  when: {event: job.dispatch_timeout}
  tag: collective-timeout
  role: suspect
  causes: [{tag: cuda-unknown, within: 5m, lead: 1m}, exception]
  layer: workload
  says: DeepEP on {device} gave up waiting for another rank, which may have died or been busy compiling
  fix: Make the check, then run the job again.
  check: >-
    Read the output of the ranks that did not time out. A launch failure after this line is only DeepEP stopping its
    kernel.
  shortlist:
    - layer: network
      owner: provider
      says: a link between the nodes dropped or stalled
      check: Read `ibstat` and the ports' error counters on the job's nodes.
    - layer: gpu
      owner: provider
      says: a GPU hung or was lost, and its rank said nothing
      check: Pass the kernel logs of all the job's nodes to `harbor explain`.
  false_positives: [A first step that is slow on one rank.]
  tests:
    - {events: [{event: job.dispatch_timeout}], expect: fires}
    - {events: [{event: job.collective_timeout}], expect: silent}
    - {expect: unknown}
