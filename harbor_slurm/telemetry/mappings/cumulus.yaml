# Cumulus Linux's OpenTelemetry export. Pauses and marks are also readings of the adapter at the cable's other end.
id: cumulus
parts:
  - on: switch-port
    labels: {switch: [net_host_name, instance], port: interface, peer: peer_node}
    sum_over: [sp, tc]
    readings:
      - {metric: nvswitch_interface_dot3_stats_fcs_errors, reading: net.crc_errors}
      - {metric: nvswitch_interface_phy_stats_phy_symbol_errors, reading: net.fec_uncorrected}
      - {metric: nvswitch_interface_carrier_down_changes_total, reading: net.link_downed}
      - {metric: nvswitch_interface_if_out_discards, reading: net.drops}
      - {metric: nvswitch_interface_sp_rx_pause_duration, reading: net.paused_ms, far_end: net.pausing_ms, scale: 0.001}
      - {metric: nvswitch_interface_sp_tx_pause_duration, reading: net.pausing_ms, far_end: net.paused_ms, scale: 0.001}
      - {metric: nvswitch_interface_tc_tx_ecn_marked_tc, reading: net.ecn_marked, far_end: net.ecn_marked}
      - {metric: nvswitch_interface_if_out_ucast_pkts, reading: net.sent_packets, far_end: net.received_packets}
