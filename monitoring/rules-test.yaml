# promtool test rules rules-test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a restart is no outage, and another job's outage is not ours
    interval: 1m
    input_series:
      - {series: 'up{job="harbor"}', values: 1 0 0 1x6 0x6 1}
      - {series: 'up{job="node"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: HarborDown, exp_alerts: []}
      - {eval_time: 14m, alertname: HarborDown, exp_alerts: []}
      - eval_time: 15m
        alertname: HarborDown
        exp_alerts:
          - exp_labels: {job: harbor, severity: critical}
            exp_annotations:
              summary: Harbor's server cannot be scraped, so new faults may go untold.
              objective: The server is never away for over 5 minutes.
              remedy: Read `journalctl -u harbor-serve`, then restart it. Nodes keep their evidence meanwhile.
      - {eval_time: 17m, alertname: HarborDown, exp_alerts: []}

  - name: nothing scrapes Harbor
    interval: 1m
    input_series:
      - {series: 'up{job="node"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: HarborDown
        exp_alerts:
          - exp_labels: {job: harbor, severity: critical}
            exp_annotations:
              summary: Harbor's server cannot be scraped, so new faults may go untold.
              objective: The server is never away for over 5 minutes.
              remedy: Read `journalctl -u harbor-serve`, then restart it. Nodes keep their evidence meanwhile.

  - name: polls stop after 20 minutes
    interval: 1m
    input_series:
      - {series: 'harbor_accounting_polled_timestamp_seconds', values: 0+60x20 1200x20}
    alert_rule_test:
      - {eval_time: 35m, alertname: HarborAccountingStale, exp_alerts: []}
      - eval_time: 36m
        alertname: HarborAccountingStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Harbor cannot read Slurm's accounting, so it learns of no new job.
              objective: Accounting is never more than 15 minutes behind.
              remedy: Run `sacct -a` as the server's user, and repair slurmdbd or MUNGE. Harbor then catches up.

  - name: a burst of jobs clears, and a later backlog does not
    interval: 1m
    input_series:
      - {series: 'harbor_jobs_undiagnosed', values: 900-90x10 40x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: HarborDiagnosesLate, exp_alerts: []}
      - {eval_time: 25m, alertname: HarborDiagnosesLate, exp_alerts: []}
      - eval_time: 26m
        alertname: HarborDiagnosesLate
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 40 ended job(s) have no diagnosis.
              objective: A backlog of diagnoses clears within 15 minutes.
              remedy: Look for "correlator" in `journalctl -u harbor-serve`, and for a full disk or busy CPUs.

  - name: a retry clears the webhook, and not the mail
    interval: 1m
    input_series:
      - {series: 'harbor_alert_destinations_failing{channel="mail"}', values: 1x20}
      - {series: 'harbor_alert_destinations_failing{channel="webhook"}', values: 1x5 0x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: HarborAlertsUndelivered, exp_alerts: []}
      - eval_time: 15m
        alertname: HarborAlertsUndelivered
        exp_alerts:
          - exp_labels: {channel: mail, severity: critical}
            exp_annotations:
              summary: Harbor's messages by mail do not arrive.
              objective: News of an incident reaches its team within 15 minutes.
              remedy: As an admin, `harbor incidents` names the destination and its error. Harbor goes on trying while the incident is open.

  - name: a reboot is not silence, nor is a retired node
    interval: 1m
    input_series:
      - {series: 'harbor_nodes{state="silent"}', values: 1x9 0x9 3x20}
      - {series: 'harbor_nodes{state="absent"}', values: 5x40}
    alert_rule_test:
      - {eval_time: 16m, alertname: HarborNodesSilent, exp_alerts: []}
      - eval_time: 35m
        alertname: HarborNodesSilent
        exp_alerts:
          - exp_labels: {state: silent, severity: warning}
            exp_annotations:
              summary: 3 node(s) in service send no evidence.
              objective: No node in service goes unwatched for over 15 minutes.
              remedy: Find them with `harbor nodes`. Restart harbor-record there, or declare `harbor maintenance`.

  - name: the longest wait counts, and only for a drain
    interval: 1m
    input_series:
      - {series: 'harbor_nodes_waiting{step="drain"}', values: 2x70 1x10}
      - {series: 'harbor_nodes_waiting_since_timestamp_seconds{step="drain"}', values: 0x70 3000x10}
      - {series: 'harbor_nodes_waiting{step="resume"}', values: 1x80}
      - {series: 'harbor_nodes_waiting_since_timestamp_seconds{step="resume"}', values: 0x80}
    alert_rule_test:
      - {eval_time: 60m, alertname: HarborDrainWaiting, exp_alerts: []}
      - eval_time: 61m
        alertname: HarborDrainWaiting
        exp_alerts:
          - exp_labels: {step: drain, severity: warning}
            exp_annotations:
              summary: 2 node(s) with a proven fault still take jobs.
              objective: A recommended drain is decided within an hour.
              remedy: Read `harbor incidents`, then `harbor drain NODE` or `harbor dismiss ID`.
      - {eval_time: 72m, alertname: HarborDrainWaiting, exp_alerts: []}

  - name: each cluster by itself; two nodes, a tenth and planned work are allowed
    interval: 1m
    input_series:
      - {series: 'harbor_nodes{instance="low", state="reporting"}', values: 85x20}
      - {series: 'harbor_nodes{instance="low", state="drained"}', values: 9x20}
      - {series: 'harbor_nodes{instance="low", state="affected"}', values: 6x20}
      - {series: 'harbor_nodes{instance="low", state="maintenance"}', values: 100x20}
      - {series: 'harbor_nodes{instance="small", state="reporting"}', values: 10x20}
      - {series: 'harbor_nodes{instance="small", state="faulty"}', values: 2x20}
      - {series: 'harbor_nodes{instance="tenth", state="reporting"}', values: 90x20}
      - {series: 'harbor_nodes{instance="tenth", state="silent"}', values: 10x20}
      - {series: 'harbor_nodes{instance="planned", state="reporting"}', values: 50x20}
      - {series: 'harbor_nodes{instance="planned", state="maintenance"}', values: 40x20}
      - {series: 'harbor_nodes{instance="planned", state="absent"}', values: 10x20}
      - {series: 'harbor_nodes{instance="planned", state="drained"}', values: 3x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: HarborCapacityLow, exp_alerts: []}
      - eval_time: 15m
        alertname: HarborCapacityLow
        exp_alerts:
          - exp_labels: {instance: low, severity: critical}
            exp_annotations:
              summary: 15% of the nodes are drained, silent or hit by a fault.
              objective: Outside planned work, at most a tenth of the nodes, or two, are unfit.
              remedy: Look in `harbor incidents` for one shared cause. Run `harbor verify` and `harbor resume` on repaired nodes.
