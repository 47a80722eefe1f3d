"""python -m tests.benchmarks [WORD...]: run the cases whose names hold every word. Exits 1 if any falls short."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

from tests.benchmarks.harness import HEADING, run


def all_cases():
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            yield from getattr(importlib.import_module(f"tests.benchmarks.{module.name}"), "cases", tuple)()


def main(words):
    # These hold OpenBLAS to older kernels. It reads them when NumPy is first imported, which is after this.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    cases = [case for case in all_cases() if all(word in case.name for word in words)]
    if not cases:
        sys.exit(f"No case's name holds {' and '.join(words)}.")
    print(HEADING)
    holding = 0
    for case in cases:
        result = run(case)
        print(result, flush=True)
        holding += result.holds
    print(f"{holding} of {len(cases)} hold.")
    return int(holding < len(cases))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
