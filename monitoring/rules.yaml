# Prometheus alert rules for Harbor. They expect a scrape job named `harbor`.
# Harbor tells of each incident itself. These say when it cannot, and when the fleet as a whole needs a person.
# After changing one: promtool test rules rules-test.yaml
groups:
  - name: harbor
    rules:
      - alert: HarborDown
        expr: up{job="harbor"} == 0 or absent(up{job="harbor"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Harbor's server cannot be scraped, so new faults may go untold.
          objective: The server is never away for over 5 minutes.
          remedy: Read `journalctl -u harbor-serve`, then restart it. Nodes keep their evidence meanwhile.

      - alert: HarborAccountingStale
        expr: time() - harbor_accounting_polled_timestamp_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Harbor cannot read Slurm's accounting, so it learns of no new job.
          objective: Accounting is never more than 15 minutes behind.
          remedy: Run `sacct -a` as the server's user, and repair slurmdbd or MUNGE. Harbor then catches up.

      - alert: HarborDiagnosesLate
        expr: harbor_jobs_undiagnosed > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} ended job(s) have no diagnosis."
          objective: A backlog of diagnoses clears within 15 minutes.
          remedy: Look for "correlator" in `journalctl -u harbor-serve`, and for a full disk or busy CPUs.

      - alert: HarborAlertsUndelivered
        expr: harbor_alert_destinations_failing > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Harbor's messages by {{ $labels.channel }} do not arrive."
          objective: News of an incident reaches its team within 15 minutes.
          remedy: As an admin, `harbor incidents` names the destination and its error. Harbor goes on trying while the incident is open.

      - alert: HarborNodesSilent
        expr: harbor_nodes{state="silent"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) in service send no evidence."
          objective: No node in service goes unwatched for over 15 minutes.
          remedy: Find them with `harbor nodes`. Restart harbor-record there, or declare `harbor maintenance`.

      - alert: HarborDrainWaiting
        expr: >
          harbor_nodes_waiting{step="drain"}
          and time() - harbor_nodes_waiting_since_timestamp_seconds{step="drain"} > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) with a proven fault still take jobs."
          objective: A recommended drain is decided within an hour.
          remedy: Read `harbor incidents`, then `harbor drain NODE` or `harbor dismiss ID`.

      - alert: HarborCapacityLow
        expr: >
          sum without (state) (harbor_nodes{state=~"drained|silent|faulty|affected"})
          / sum without (state) (harbor_nodes{state!~"maintenance|absent"}) > 0.1
          and sum without (state) (harbor_nodes{state=~"drained|silent|faulty|affected"}) > 2
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the nodes are drained, silent or hit by a fault."
          objective: Outside planned work, at most a tenth of the nodes, or two, are unfit.
          remedy: Look in `harbor incidents` for one shared cause. Run `harbor verify` and `harbor resume` on repaired nodes.
