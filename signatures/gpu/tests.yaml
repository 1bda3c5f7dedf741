- id: load-test-failed
  title: A GPU that failed a test
  on: gpu
  when: {above: test.failed, limit: 0}
  tag: test-failed
  role: fault
  effect: kills
  drain: true
  layer: gpu
  owner: provider
  says: "{device} failed {test}"
  fix: Run the test again on {device} alone. If it fails again, run NVIDIA's field diagnostic.
  check: Run the test again.
  false_positives:
    - A test whose target was set above what this model can do.
  tests:
    - {readings: {test.failed: [1]}, expect: fires}
    - {readings: {test.failed: [0]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: wrong-results
  title: Wrong results in a collective
  on: node
  when: {above: test.wrong_results, limit: 0}
  tag: test-failed
  role: suspicion
  effect: kills
  layer: gpu
  owner: provider
  says: nccl-tests got wrong results from one of its GPUs or links
  fix: Narrow it down by running it on halves of the GPUs.
  check: Run it again on halves of the GPUs.
  false_positives: [A build of nccl-tests that does not match its NCCL.]
  tests:
    - {readings: {test.wrong_results: [1]}, expect: fires}
    - {readings: {test.wrong_results: [0]}, expect: silent}
    - {readings: {}, expect: unknown}
