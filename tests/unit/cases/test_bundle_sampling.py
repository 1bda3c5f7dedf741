"""Which of a long job's bundles are read."""

from harbor_slurm.cases.bundle_sampling import sampled
from harbor_slurm.store.bundles import BundleEntry


def entries(count, changed=(), busiest=0):
    return [BundleEntry(n, 300 * n, 300 * n + 299, n in changed, 8 * (n == busiest), False) for n in range(count)]


def test_a_short_job_is_read_whole():
    assert sampled(entries(12), 12, lambda: None) == entries(12)


def test_a_sample_has_the_ends_the_changes_the_busiest_and_the_loss_of_speed():
    numbers = [entry.number for entry in sampled(entries(1000, changed=[400], busiest=77), 12, lambda: 300 * 700)]
    assert {0, 1, 77, 399, 400, 401, 699, 700, 701, 997, 998, 999} <= set(numbers)
    assert len(numbers) < 20 and numbers == sorted(numbers)
