import subprocess
import sys

LATER = (
    "pandas",
    "h5py",
    "numba",
    "pyqtgraph",
    "jinja2",
    "pint",
    "scipy.linalg",
    "scipy.stats",
    "algorithms.methods",
    "workbench.export.rulefile",
)


def test_the_window_starts_without_what_only_an_open_file_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("QUADRIC_HOME", str(tmp_path))
    code = (
        "import os, sys; from workbench import app, cli; application = app.Application([]); app.prepare(application); "
        "window = app.Window(); window.recovery.offer(); "
        f"print(*set({LATER}) & set(sys.modules), flush=True); os._exit(0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split() == []
