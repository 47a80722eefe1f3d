import pytest

from workbench.data import source, survey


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
def small_blocks(monkeypatch):
    """Makes a file of a few hundred rows take the path of a very long one."""
    monkeypatch.setattr(source, "BLOCK_BYTES", 4_000)
    monkeypatch.setattr(survey, "_HEAD_BYTES", 1_000)
