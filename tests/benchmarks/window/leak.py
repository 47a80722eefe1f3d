"""Opening and closing a data set a hundred times."""

import gc

import psutil

from tests.benchmarks.window.bench import Bench
from tests.driving import generated
from workbench.analysis.settings import Settings

ROWS, WARM, ROUNDS = 20_000, 15, 100


def main():
    bench, sizes = Bench(), []
    for _ in range(WARM + ROUNDS):
        bench.act(lambda: bench.session.put("Open", generated("stand", ROWS, settings=Settings(method="qda"))))
        bench.act(bench.window.hub.actions["remove"].trigger)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    print(f"{ROUNDS} times opening and closing {ROWS * 12 * 8 / 2**20:.1f} MB")
    bench.report("growth", min(sizes[-10:]) - min(sizes[WARM - 5 : WARM + 5]), "MB", most=10)
    bench.finish()


if __name__ == "__main__":
    main()
