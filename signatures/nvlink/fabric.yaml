- defaults: {on: node}

- id: nvlink-not-detected
  title: NVLinks that the driver could not bring into use
  when:
    any:
      - {event: kernel.nvlink_not_detected}
      - {event: kernel.no_fabric_address, says: "a GPU of {node} has no address in the NVLink fabric, as when Fabric Manager does not run"}
  tag: nvlink-doubt
  role: suspect
  causes: [{tag: any-cuda-error, lead: 1m}]
  says: the driver on {node} could not find out which NVLinks of a GPU are connected
  fix: See that nvidia-fabricmanager runs on {node}, if it has NVSwitches. If it does, reboot {node}.
  check: Read `nvidia-smi nvlink -s` and the Fabric section of `nvidia-smi -q` on {node}.
  false_positives: ["A GPU that was being reset, or one that was already lost."]
  tests:
    - {events: [{event: kernel.nvlink_not_detected}], expect: fires}
    - {events: [{event: kernel.no_fabric_address}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: fabric-manager-multicast
  title: NVLink multicast that Fabric Manager could not set up
  when: {event: service.nvlink_multicast_failed}
  tag: nvlink-doubt
  role: suspect
  causes: [{tag: any-cuda-error, within: 5m, lead: 1m}]
  proven_by: [gpu-symptom, cuda-unknown]
  drain: true
  says: Fabric Manager on {node} does not know a GPU that asked for NVLink multicast, as when it was restarted without a reset
  fix: Stop nvidia-fabricmanager on {node}, reset all of its GPUs, and start it again.
  check: Run the job on {node} with NCCL_NVLS_ENABLE=0. If it then works, this is the cause.
  false_positives: [A GPU that was being reset.]
  tests:
    - {events: [{event: service.nvlink_multicast_failed}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}

- id: imex-failed
  title: An IMEX service that failed or lost a peer
  when:
    any:
      - {event: service.imex_failed}
      - {event: service.imex_peer_lost, says: "IMEX on {node} lost its peer at {peer}; that node, or the way to it, is what failed"}
  tag: imex
  role: suspect
  causes: [{tag: cuda-unknown, lead: 1m}]
  hardware: false
  says: nvidia-imex did not start on {node}, so its GPUs cannot share memory with those of other nodes
  fix: Start nvidia-imex on every node of the domain, with the same list of nodes on each.
  check: Run `nvidia-imex-ctl -N` on {node}.
  false_positives: ["A node with no NVLink to other nodes, or a site that restarts IMEX around each job."]
  tests:
    - {events: [{event: service.imex_failed}], expect: fires}
    - {events: [{event: service.imex_peer_lost, peer: 192.0.2.14}], expect: fires}
    - {events: [], expect: silent}
    - {expect: unknown}
