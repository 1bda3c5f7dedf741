- id: load-test-failed
  title: A GPU that failed a test
  on: gpu
  when: {above: test.failed, limit: 0}
  tag: test-failed
  role: fault
  drain: true
  says: "{device} failed {test}"
  fix: Run the test again on {device} alone. If it fails again, run NVIDIA's field diagnostic.
  check: Run the test again.
  false_positives: [A test whose target was set above what this model can do.]
  tests:
    - {readings: {test.failed: [1]}, expect: fires}
    - {readings: {test.failed: [0]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: load-test-not-run
  title: A test of a GPU that could not run
  on: gpu
  when: {above: test.not_run, limit: 0}
  tag: test-not-run
  role: suspect
  hardware: false
  layer: host
  says: "{not_run} could not run on {device}, so it says nothing of the GPU: {obstacle}"
  fix: Remove what stopped it, such as another process on {device}, and run the test again.
  check: Run the test again, as root, on an idle node.
  false_positives: [None known.]
  tests:
    - {readings: {test.not_run: [1]}, expect: fires}
    - {readings: {test.not_run: [0]}, expect: silent}
    - {readings: {}, expect: unknown}

- id: wrong-results
  title: Wrong results in a collective
  on: node
  when: {above: test.wrong_results, limit: 0}
  tag: test-failed
  role: suspect
  says: nccl-tests got wrong results from one of its GPUs or links
  fix: Narrow it down by running it on halves of the GPUs.
  check: Run it again on halves of the GPUs.
  false_positives: [A build of nccl-tests that does not match its NCCL.]
  tests:
    - {readings: {test.wrong_results: [1]}, expect: fires}
    - {readings: {test.wrong_results: [0]}, expect: silent}
    - {readings: {}, expect: unknown}
