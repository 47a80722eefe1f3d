import signal
import sys

import psutil
import pytest

from workbench.data.delimited import source, survey


@pytest.fixture
def written(tmp_path):
    """Writes text or bytes to a file, exactly as given, and returns its path."""

    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def capped():
    """Fails a test that takes two minutes or 2 GB more memory. Child processes inherit the cap on memory."""
    if sys.platform == "win32":  # which has neither alarms nor such limits: the test runs without its net
        yield
        return
    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    handler = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The reader hangs."))
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**31, limits[1]))
    signal.alarm(120)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, handler)
    resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a file of a few hundred rows take the path of a very long one."""
    monkeypatch.setattr(source, "BLOCK_BYTES", 4_000)
    monkeypatch.setattr(survey, "_HEAD_BYTES", 1_000)
