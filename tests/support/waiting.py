import fcntl
import time
from contextlib import contextmanager


def until(condition, seconds=30, every=0.1):
    """Returns the condition's first true value. An AssertionError counts as "not yet" until time is up."""
    start = time.monotonic()
    while True:
        began = time.monotonic()
        try:
            value = condition()
            assert value, f"still {value!r} after {seconds} s"
            return value
        except AssertionError:
            if time.monotonic() > start + seconds:
                raise
        # On a busy machine asking delays the answer, so the longer the wait, the more seldom a costly question.
        cost, waited = time.monotonic() - began, began - start
        time.sleep(max(every, min(max(cost, waited / 5), 8 * cost, 2)))


@contextmanager
def made_once(path):
    """For what pytest's workers share: the path, and whether it is this worker's to make."""
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield path, not path.exists()
