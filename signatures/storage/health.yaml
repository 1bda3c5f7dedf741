- id: mount-hung
  title: A mount that does not answer
  on: mount
  when:
    any:
      - {above: storage.hung, limit: 0}
      - lasted: {above: storage.disconnected, limit: 0}
        at_least: 30s
        says: "{node} cannot reach {value} of the servers' targets of {device}"
      - {above: storage.failed, limit: 0, says: "{device} has failed on {node}, by GPFS's own health check"}
  tag: file-server
  role: fault
  kills: {within: 45m, transient: true, needs_proof: true, fatal_within: 1m}
  slows: {gpus: null}
  causes:
    - {tag: io-symptom, lead: 1m}
    - crash
    - {tag: collective-timeout, lead: 5m}
    - {tag: lockup, scope: job, within: 1h}
    - {tag: unkillable, scope: job, within: 1h}
    - {tag: file-server, scope: node, within: 10m, lead: 5m}
  proven_by: [io-symptom, collective-timeout, unkillable]
  says: "{device} does not answer on {node}"
  fix: See whether other nodes reach {server}. If they do, look at the storage network of {node}, and mount it again.
  check: Run `stat -f {device}` on {node} and on another node.
  false_positives: ["A fail-over of the server, which passes within minutes."]
  tests:
    - {readings: {storage.hung: [0, 1, 0]}, expect: fires}
    - {readings: {storage.disconnected: [2]}, expect: fires}
    - {readings: {storage.hung: [0], storage.disconnected: [0], storage.failed: [0]}, expect: silent}
    - {readings: {storage.reads: [5, 5]}, expect: unknown} # a hung server can look idle

- id: file-server-down
  title: A file server that stopped answering
  on: fs
  gathers: {tags: [file-server], within: 10m}
  role: fault
  kills: {within: 45m, transient: true, needs_proof: true, fatal_within: 45m}
  slows: {gpus: null}
  causes:
    - {tag: io-symptom, lead: 1m}
    - crash
    - {tag: collective-timeout, lead: 5m}
    - {tag: lockup, scope: job, within: 1h}
    - {tag: unkillable, scope: job, within: 1h}
    - {tag: file-server, scope: node, within: 10m, lead: 5m}
  proven_by: [io-symptom, collective-timeout]
  says: "{count} nodes lost contact with the server of {device}, so the fault is in none of them"
  fix: Look at the servers of {device} and the network to them. Drain no node for it.
  check: Read the log of the servers of {device} at that time.
  false_positives: [A switch between these nodes and the server.]
  tests:
    - {onsets: [0, 40], nodes: 100, expect: fires}
    - {onsets: [0, 7200], nodes: 100, expect: silent}

- id: mount-degraded
  title: A file system that calls itself degraded
  on: mount
  when: {above: storage.degraded, limit: 0}
  tag: storage-degraded
  role: warning
  says: "{device} is degraded on {node}, by GPFS's own health check"
  fix: Follow `mmhealth node show --unhealthy` on {node}.
  check: Run `mmhealth node show --unhealthy` on {node}.
  false_positives: [An old event that nobody has resolved.]
  tests:
    - {readings: {storage.degraded: [1]}, expect: fires}
    - {readings: {storage.degraded: [0]}, expect: silent}
    - {expect: unknown}

- id: storage-slow
  title: Slow reads
  on: [mount, drive]
  tune: &slow {times_usual: 3, least_ms: 1}
  # Writes are left out: a checkpoint raises their latency by itself.
  when:
    lasted:
      above: storage.read_latency
      limit: expected
      scale: $times_usual
      floor: $least_ms
      while: &usual_load {below: storage.own_load, limit: 1}
    at_least: 1m
  role: suspect
  slows: {gpus: null}
  says: reads of {device} on {node} take {value}, where {expected} is usual
  fix: If other nodes read it at the usual speed, look at the storage network, or the drive, of {node}.
  check: Time a read of a large file of {device} on {node} and on another node.
  false_positives: [A job that reads in a more scattered way than those before it.]
  tests:
    - readings: {storage.read_latency: [2, 8, 8], storage.own_load: [0, 0, 0]}
      expected: {storage.read_latency: 2}
      expect: fires
      says: reads of mount0 on node1 take 8 ms, where 2 ms is usual
    - readings: {storage.read_latency: [2, 2], storage.own_load: [0, 0], storage.write_latency: [3, 90]}
      expected: {storage.read_latency: 2}
      expect: silent
    - readings: {storage.read_latency: [2, 9, 9], storage.own_load: [0, 1, 1]}
      expected: {storage.read_latency: 2}
      expect: silent # larger reads take longer
    - {readings: {storage.read_latency: [60]}, expect: unknown}

- id: storage-starves-gpus
  title: Slow reads that starve the GPUs
  on: [mount, drive]
  tune: *slow
  when:
    lasted:
      above: storage.read_latency
      limit: expected
      scale: $times_usual
      floor: $least_ms
      while: {all: [*usual_load, {below: job.gpu_utilization, limit: 60}]}
    at_least: 2m
  shows: [job.gpu_utilization]
  tag: storage-starves
  role: fault
  slows: {rests_on: storage-slow}
  causes: [storage-slow]
  says: reads of {device} on {node} take {value} where {expected} is usual, and its GPUs wait
  fix: If other nodes read it at the usual speed, look at the storage network, or the drive, of {node}.
  check: Time a read of a large file of {device} on {node} and on another node.
  false_positives: [A job that overloads the server by itself.]
  tests:
    - readings: {storage.read_latency: [8], job.gpu_utilization: [20], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: fires
    - readings: {storage.read_latency: [2], job.gpu_utilization: [20], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: silent
    - readings: {storage.read_latency: [8], job.gpu_utilization: [97]}
      expected: {storage.read_latency: 2}
      expect: unknown # its loaders keep ahead

- id: storage-holds-back-gpus
  title: Slow reads that starve the GPUs
  on: [mount, drive]
  tune: *slow
  # Less idleness than `storage-starves-gpus` asks for is enough where the job is known to have lost speed.
  when:
    lasted:
      above: storage.read_latency
      limit: expected
      scale: $times_usual
      floor: $least_ms
      while:
        all:
          - *usual_load
          - &gpus_wait
            any:
              - {below: job.gpu_utilization, limit: 90}
              - {below: job.gpu_utilization, limit: expected, scale: 0.97} # of what it was at the full speed
    at_least: 1m
  shows: [job.gpu_utilization]
  tag: storage-starves
  role: suspect
  slows: {only: true, rests_on: storage-slow}
  causes: [storage-slow]
  proven_by: [slowdown]
  says: reads of {device} on {node} take {value} where {expected} is usual, and its GPUs wait
  fix: If other nodes read it at the usual speed, look at the storage network, or the drive, of {node}.
  check: Time a read of a large file of {device} on {node} and on another node.
  false_positives: [A job that overloads the server by itself.]
  tests:
    - readings: {storage.read_latency: [8], job.gpu_utilization: [75], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: fires
    - readings: {storage.read_latency: [2], job.gpu_utilization: [75], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: silent
    - readings: {storage.read_latency: [8], job.gpu_utilization: [97], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: unknown

- id: storage-slower
  title: Reads that became slower as the job did
  on: [mount, drive]
  tune: {times_usual: 1.5, least_ms: 1, times_to_prove: 3}
  # Too small a rise to prove anything, and large enough that the job's own code is not the first suspect.
  when:
    lasted:
      above: storage.read_latency
      limit: expected
      scale: $times_usual
      floor: $least_ms
      while: {all: [*usual_load, *gpus_wait]}
    at_least: 2m
  unless: {lasted: {above: storage.read_latency, limit: expected, scale: $times_to_prove, while: *usual_load}, at_least: 1m}
  shows: [job.gpu_utilization]
  role: suspect
  slows: {only: true}
  says: reads of {device} on {node} take {value} where {expected} is usual, and its GPUs wait
  fix: If other nodes read it at the usual speed, look at the storage network, or the drive, of {node}.
  check: Time a read of a large file of {device} on {node} and on another node.
  false_positives: [A job that reads in a more scattered way than those before it.]
  tests:
    - readings: {storage.read_latency: [5], job.gpu_utilization: [60], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: fires
    - readings: {storage.read_latency: [2.5], job.gpu_utilization: [60], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: silent
    - readings: {storage.read_latency: [5], job.gpu_utilization: [97], storage.own_load: [0]}
      expected: {storage.read_latency: 2}
      expect: unknown

- id: file-server-slow
  title: A slow file server
  on: fs
  gathers: {tags: [storage-slow, storage-starves]}
  role: suspect
  slows: true
  causes: [{tag: storage-starves, scope: job, within: 5m, lead: 5m, during: true}]
  proven_by: [storage-starves]
  says: reads from {device} take {value} on {count} nodes ({nodes}), where {expected} is usual
  fix: Look at the load, the drives and the network of {device}. Drain no node for it.
  check: Read the latency and the busiest clients on {device}.
  false_positives: ["A job that overloads the server by itself, or a switch on the way to it."]
  tests:
    - {onsets: [0, 20], nodes: 100, expect: fires}
    - {onsets: [0], nodes: 100, expect: silent}

- id: drive-failing
  title: A failing drive
  on: drive
  when:
    any:
      - {above: drive.dead, limit: 0, says: "the kernel of {node} has given {device} up"}
      - {below: drive.spare, limit: drive.spare_limit, says: "{device} on {node} has {value} of its spare capacity left"}
      - {above: drive.failing, limit: 0}
      - {rose: drive.media_errors, says: "{device} on {node} had {rise} new media error(s)"}
  tag: drive
  role: fault
  kills: {transient: true, needs_proof: true}
  causes:
    - {tag: io-symptom, lead: 6m}
    - {tag: drive-errors, scope: part, within: 1d, lead: 1d}
    - {tag: drive-wear, scope: part, within: 14d, lead: 14d}
  proven_by: [io-symptom]
  drain: true
  says: "{device} on {node} raises a critical warning"
  fix: Replace {device}.
  check: Run `nvme smart-log /dev/{device}` on {node}.
  false_positives: [A drive that was pulled on purpose.]
  tests:
    - {readings: {drive.spare: [0], drive.spare_limit: [11], drive.failing: [0]}, expect: fires}
    - {readings: {drive.media_errors: [0, 3]}, expect: fires}
    - readings: {drive.dead: [0], drive.spare: [100], drive.spare_limit: [10], drive.failing: [0], drive.media_errors: [2, 2]}
      expect: silent
    - {readings: {drive.dead: [0]}, expect: unknown} # its log could not be read

- id: drive-wearing
  title: A drive that is worn or hot
  on: drive
  when:
    any:
      - {trend: drive.media_errors, within: 14d, says: "{device} has lately had {rise} media error(s)"}
      - {above: drive.too_hot, limit: 0, says: "{device} is past its temperature limit"}
      - {above: drive.wear, limit: 99}
  shows: [drive.temperature]
  tag: drive-wear
  role: warning
  says: "{device} has used {value} of its rated endurance"
  fix: Plan to replace {device}; if it is hot, check the airflow first.
  check: Run `nvme smart-log /dev/{device}` on {node}.
  false_positives: [Many drives work well past their rated endurance.]
  tests:
    - {readings: {drive.wear: [104]}, expect: fires}
    - {readings: {drive.wear: [2], drive.too_hot: [0]}, daily: {drive.media_errors: [1, 1]}, expect: silent}
    - {expect: unknown}
