"""Starting a module in a process of its own: for a library that may crash or hang, or to use another core."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path


def start_worker(module: str, flag: str, *arguments: Path) -> subprocess.Popen[bytes]:
    """Run `module` in a child process, with pipes. The built app cannot run modules, so it answers to `flag`."""
    entry = [flag] if getattr(sys, "frozen", False) else ["-P", "-m", module]
    return subprocess.Popen(
        [sys.executable, *entry, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
