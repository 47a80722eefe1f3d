"""What the built app runs: the `quadric` command, one of its own child processes, or its check."""

import os
import sys
from pathlib import Path

from algorithms.base import workers
from workbench.bundle import stand_ins
from workbench.folders import user_folder


def main(arguments: list[str]) -> int:
    stand_ins.install()
    workers.answers_flags = True
    if arguments == ["--hdf5-worker"]:
        from workbench.data.hdf5 import worker

        worker.serve()
        return 0
    if len(arguments) == 2 and arguments[0] == "--sheet-worker":
        from workbench.data.sheets import worker as sheet_worker

        sheet_worker.serve(arguments[1])
        return 0
    # The app's own folder may be read-only.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_folder() / "compiled"))
    if arguments == ["--search-worker"]:
        from algorithms.base import helpers

        helpers.serve()
        return 0
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # on Windows, with no console
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if len(arguments) == 2 and arguments[0] == "--check":
        from workbench.bundle.check import check

        return check(Path(arguments[1]))
    from workbench import cli

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
