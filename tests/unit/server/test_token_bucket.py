"""The budgets of the background tasks."""

from harbor_slurm.util.token_bucket import TokenBucket


def test_a_token_bucket_gives_its_reserve_and_then_its_rate():
    now, turns = [0.0], []
    bucket = TokenBucket(2, 3, lambda: now[0])
    assert [bucket.take_one() for _ in range(4)] == [True, True, True, False]
    now[0] += 1
    assert [bucket.take_one() for _ in range(3)] == [True, True, False]
    for seconds in (0, 0, 1):
        now[0] += seconds
        bucket.work(lambda: turns.append(sum(range(10**5))))
    assert len(turns) == 2
