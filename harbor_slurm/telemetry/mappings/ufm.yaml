# UFM's traffic counters are left out: its manuals differ on whether they are totals, and of what unit.
id: ufm
node_labels: [node_description]
lag: 30
parts:
  - on: switch-port
    labels: {switch: node_guid, port: port_num, peer: peer_node}
    readings: &counters
      - {metric: SymbolErrorCounterExtended, reading: ib.symbol_errors}
      - {metric: LinkErrorRecoveryCounterExtended, reading: ib.link_recoveries}
      - {metric: LinkDownedCounterExtended, reading: ib.link_downed}
      - {metric: PortRcvErrorsExtended, reading: ib.receive_errors}
      - {metric: LocalLinkIntegrityErrorsExtended, reading: ib.integrity_errors}
      - {metric: ExcessiveBufferOverrunErrorsExtended, reading: ib.overruns}
      - {metric: PortXmitDiscardsExtended, reading: ib.discards}
      - {metric: PortXmitWaitExtended, reading: ib.wait}
  - on: nic
    match: {node_description: '\S+ (?P<adapter>mlx\d_\w+)'}
    labels: {name: adapter, port: port_num}
    readings: *counters
