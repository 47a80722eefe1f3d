"""Times Quadric beside a peer on the same work.

A module in this folder offers `cases()`, which yields `Case`s. Data is made in `prepare`, so only for the cases run.
"""

import gc
import math
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

LEAST_ROUNDS = 3
ROUND_SECONDS = 1.0  # quick cases get as many rounds as fit in this
PATIENCE_SECONDS = 5  # a peer slower than this is timed only once
HEADING = f"{'case':<58}{'ours':>10}{'peer':>10}{'ratio':>9}{'needed':>8}{'peak':>10}{'of data':>9}"


@dataclass(frozen=True)
class Contest:
    ours: Callable[[], object]
    peer: Callable[[], object]
    agree: Callable[[object, object], bool]  # given our answer and the peer's
    data_bytes: int = 0  # the size of the numeric data, to compare our peak memory with


@dataclass(frozen=True)
class Case:
    name: str
    ratio: float  # the least that the peer's time over ours may be
    prepare: Callable[[], Contest]
    slow: bool = False  # the peer takes so long that the case is run only on request


@dataclass(frozen=True)
class Result:
    case: Case
    ours: float  # seconds
    peer: float
    agrees: bool
    peak_bytes: int
    data_bytes: int

    @property
    def holds(self):
        return self.agrees and self.peer / self.ours >= self.case.ratio

    def __str__(self):
        share = f"{self.peak_bytes / self.data_bytes:.2f}×" if self.data_bytes else ""
        verdict = "" if self.holds else "  TOO SLOW" if self.agrees else "  ANSWERS DIFFER"
        return (
            f"{self.case.name:<58}{_duration(self.ours):>10}{_duration(self.peer):>10}{self.peer / self.ours:>8.1f}×"
            f"{self.case.ratio:>7.2g}×{self.peak_bytes / 1e6:>7.1f} MB{share:>9}{verdict}"
        )


def run(case):
    """The best of several runs, taken in turns so that other load on the machine falls on both sides."""
    contest = case.prepare()
    our_answer, ours = _timed(contest.ours)
    peer_answer, peer = _timed(contest.peer)
    agrees = bool(contest.agree(our_answer, peer_answer))
    del our_answer, peer_answer
    gc.collect()
    rounds, deadline = 0, time.perf_counter() + ROUND_SECONDS
    while rounds < LEAST_ROUNDS or time.perf_counter() < deadline:
        ours = min(ours, _best_after_rest(contest.ours, ours))
        if peer < PATIENCE_SECONDS:
            peer = min(peer, _best_after_rest(contest.peer, peer))
        rounds += 1
    return Result(case, ours, peer, agrees, _peak_bytes(contest.ours), contest.data_bytes)


def _best_after_rest(call, expected):
    """BLAS threads spin for a while after their work, which would take a core from the other side."""
    time.sleep(0.12)
    return min(_timed(call)[1] for _ in range(min(math.ceil(0.1 / expected), 50)))


def _timed(call):
    start = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start


def _peak_bytes(call):
    """What Python and NumPy allocate during the call, the answer included."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
