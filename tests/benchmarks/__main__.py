"""python -m tests.benchmarks [--slow] [WORD...]: run the cases whose names hold every word.

`--slow` adds those where the peer takes most of a minute. It exits 1 if any case falls short.
"""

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


def main(arguments):
    words = [word for word in arguments if word != "--slow"]
    # These hold OpenBLAS to older kernels. It reads them when NumPy is first imported, which is after this.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    cases = [case for case in all_cases() if all(word in case.name for word in words)]
    if not cases:
        sys.exit(f"No case's name holds {' and '.join(words)}.")
    if "--slow" not in arguments and (slow := [case.name for case in cases if case.slow]):
        print(f"Only with --slow: {'; '.join(slow)}.")
        cases = [case for case in cases if not case.slow]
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
