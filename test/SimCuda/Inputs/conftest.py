from concurrent.futures import ThreadPoolExecutor

import driver
import pytest


@pytest.fixture(autouse=True)
def context():
    """Each test has a context of its own, whose end frees what the test left."""
    driver.call("Init", 0)
    handle = driver.get("CtxCreate_v2", 0, 0)
    yield handle
    driver.call("CtxDestroy_v2", handle)


@pytest.fixture
def add():
    return driver.kernel("add")


@pytest.fixture
def fails():
    return lambda pattern: pytest.raises(driver.Failure, match="^" + pattern)


@pytest.fixture
def elsewhere(context):
    """Calls a function on a new thread, in the same context."""

    def run(function, *arguments):
        with ThreadPoolExecutor(
            1, initializer=driver.call, initargs=("CtxSetCurrent", context)
        ) as pool:
            return pool.submit(function, *arguments).result()

    return run
