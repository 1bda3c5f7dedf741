# IF-MIB and EtherLike-MIB. `ifInErrors` is only a drop: it also counts frames that are merely too long.
id: snmp-exporter
parts:
  - on: switch-port
    labels: {switch: [sysName, instance], port: [ifName, ifDescr], peer: [peer_node, ifAlias]}
    sum_over: [__name__]
    readings:
      - {metric: dot3StatsFCSErrors, reading: net.crc_errors}
      - {metric: [ifInErrors, ifOutDiscards], reading: net.drops}
      - {metric: ifHCInOctets, reading: net.received_bytes}
      - {metric: ifHCOutOctets, reading: net.sent_bytes}
