"""python -m tests.benchmarks.window [ROWS...|launch|pan|classes|wide|leak]: time the real window.

It exits 1 if a budget is missed. It needs a display; on a server, put `xvfb-run -s "-screen 0 1366x768x24"` in front.
"""

import os
import subprocess
import sys
import tempfile

PARTS = ("launch", "pan", "1000", "100000", "1000000", "classes", "wide", "leak")
MODULES = {"launch": "peers", "pan": "peers", "classes": "shapes", "wide": "shapes", "leak": "leak"}


def main(parts):
    # These hold OpenBLAS to older kernels. Each part has a process of its own, so that memory can be told apart.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # the peer starts from compiled modules too
    missed = 0
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            module = "budgets" if part.isdigit() else MODULES[part]
            command = [sys.executable, "-m", f"tests.benchmarks.window.{module}", part, folder]
            missed += subprocess.run(command, env=environment | {"QUADRIC_HOME": folder}, check=False).returncode != 0
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
