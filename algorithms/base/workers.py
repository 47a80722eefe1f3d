"""Starting a module in a process of its own: for a library that may crash or hang, or to use another core."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from algorithms.base.errors import InputError

answers_flags = False  # the built app sets this; any other frozen program would just run itself again


def start_worker(module: str, flag: str, *arguments: Path) -> subprocess.Popen[bytes]:
    """Run `module` in a child process, with pipes. The built app cannot run modules, so it answers to `flag`."""
    if getattr(sys, "frozen", False) and not answers_flags:
        raise InputError("This needs a second Python process, which a frozen program cannot start. Run it as a script.")
    entry = [flag] if getattr(sys, "frozen", False) else ["-P", "-m", module]
    program, settings = _interpreter()
    settings |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
    return subprocess.Popen(
        [program, *entry, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _interpreter() -> tuple[str, dict[str, str]]:
    """The program that runs Python itself, and the variables that it needs.

    On Windows a virtual environment's python.exe only starts that one, and would be measured and killed in its stead.
    """
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        return getattr(sys, "_base_executable", sys.executable), {"__PYVENV_LAUNCHER__": sys.executable}
    return sys.executable, {}
