import time


def until(condition, seconds=30, every=0.1):
    """Returns the condition's first true value. An AssertionError counts as "not yet" until time is up."""
    give_up = time.monotonic() + seconds
    while True:
        try:
            value = condition()
            assert value, f"still {value!r} after {seconds} s"
            return value
        except AssertionError:
            if time.monotonic() > give_up:
                raise
        time.sleep(every)
