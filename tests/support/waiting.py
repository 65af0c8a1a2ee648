import time


def wait_for(condition, timeout=120):
    """Returns the first true result. The timeout only keeps a broken test from hanging."""
    started = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - started
        assert waited < timeout, "the condition never came true"
        time.sleep(min(0.02 + waited / 10, 1))  # Asking too often would slow what is awaited.
    return result
