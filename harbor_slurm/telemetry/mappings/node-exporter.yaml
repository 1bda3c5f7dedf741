id: node-exporter
parts:
  - on: node
    sum_over: [controller]
    readings:
      - {metric: node_boot_time_seconds, tells: boot-time}
      - {metric: node_edac_correctable_errors_total, reading: host.memory_corrected}
      - {metric: node_edac_uncorrectable_errors_total, reading: host.memory_uncorrected}
      - {metric: node_vmstat_oom_kill, reading: host.oom_kills}
      - {metric: node_pressure_io_waiting_seconds_total, reading: host.io_stalled_ms, scale: 1000}
      - {metric: node_pressure_cpu_waiting_seconds_total, reading: host.cpu_stalled_ms, scale: 1000}
      - {metric: node_pressure_memory_waiting_seconds_total, reading: host.memory_stalled_ms, scale: 1000}
  - on: nic
    labels: {name: device, port: port, model: board_id}
    readings:
      - {metric: node_infiniband_info, tells: labels}
      - {metric: node_infiniband_state_id, reading: ib.up, values: {1: 0, 2: 0, 3: 0, 4: 1, 5: 1}}
      - {metric: node_infiniband_state_id, reading: ib.unconfigured, values: {1: 0, 2: 1, 3: 1, 4: 0, 5: 0}}
      - metric: node_infiniband_rate_bytes_per_second
        reading: ib.rate
        scale: 8.0e-9
        while: {reading: ib.up, above: 0}  # a port that is down shows a default rate
      - {metric: node_infiniband_link_downed_total, reading: ib.link_downed}
      - {metric: node_infiniband_link_error_recovery_total, reading: ib.link_recoveries}
      - {metric: node_infiniband_symbol_error_total, reading: ib.symbol_errors}
      - {metric: node_infiniband_port_errors_received_total, reading: ib.receive_errors}
      - {metric: node_infiniband_local_link_integrity_errors_total, reading: ib.integrity_errors}
      - {metric: node_infiniband_excessive_buffer_overrun_errors_total, reading: ib.overruns}
      - {metric: node_infiniband_port_discards_transmitted_total, reading: ib.discards}
      - {metric: node_infiniband_port_transmit_wait_total, reading: ib.wait}
      - {metric: node_infiniband_port_data_transmitted_bytes_total, reading: net.sent_bytes}
      - {metric: node_infiniband_port_data_received_bytes_total, reading: net.received_bytes}
      - {metric: node_infiniband_local_ack_timeout_errors_total, reading: ib.ack_timeouts}
      - {metric: node_infiniband_port_packets_received_total, reading: net.received_packets}
      - {metric: node_infiniband_np_ecn_marked_roce_packets_received_total, reading: net.ecn_marked}
  - on: drive
    match: {device: '(?P<controller>nvme\d+)n\d+|(?:sd|vd|xvd)[a-z]+'}  # the rest repeat these disks' counts
    labels: {name: [controller, device]}
    sum_over: [device]
    readings:
      - {metric: node_disk_reads_completed_total, reading: storage.reads}
      - {metric: node_disk_read_time_seconds_total, reading: storage.read_ms, scale: 1000}
      - {metric: node_disk_read_bytes_total, reading: storage.read_bytes}
      - {metric: node_disk_written_bytes_total, reading: storage.write_bytes}
  - on: mount
    match: {export: '(?P<server>.+?):/.*', operation: READ|READ_PLUS|WRITE}
    labels: {name: export, server: server}
    sum_over: [operation]
    readings:
      - {metric: node_mountstats_nfs_operations_requests_total, reading: storage.reads, match: &read {operation: READ.*}}
      - metric: node_mountstats_nfs_operations_response_time_seconds_total
        reading: storage.read_ms
        scale: 1000
        match: *read
      - {metric: node_mountstats_nfs_operations_received_bytes_total, reading: storage.read_bytes, match: *read}
      - {metric: node_mountstats_nfs_operations_sent_bytes_total, reading: storage.write_bytes, match: {operation: WRITE}}
      - {metric: node_mountstats_nfs_operations_major_timeouts_total, reading: storage.timeouts}
