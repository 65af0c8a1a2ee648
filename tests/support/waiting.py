import time


def wait_for(condition, timeout=120):
    """Returns the first true result. The timeout only keeps a broken test from hanging."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
