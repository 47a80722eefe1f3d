"""`apply --follow`: a decision for each row as the tester writes it, until Ctrl+C."""

from __future__ import annotations

import argparse
import io
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic, sleep

from algorithms.base.monitor import Monitor
from algorithms.drift.channels import Aspect
from workbench.analysis.applying import Counts, write_decisions
from workbench.analysis.drift import DriftWatch, has_baseline
from workbench.analysis.following import follower_for
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded
from workbench.cli import console, files, outputs
from workbench.cli.columns import corrected
from workbench.data.dataset import Dataset
from workbench.export.rulefile import StoredRule

DRIFT_PAUSE = 5  # s between two checks
MOST_NOTES = 200  # a run of months must not bury the terminal


def follow(
    stored: StoredRule, origin: Origin, prepared: Callable[[Dataset], Dataset], given: argparse.Namespace
) -> None:
    """Write decisions until stopped, to a file that is made only when a row comes. `prepared` edits each piece."""
    follower = follower_for(stored, origin, lambda table: corrected(table, given), [given.output, given.rule])
    counts, monitor, told, outage, alarm = Counts(), Monitor(), set[str](), "", _DriftAlarm(stored)

    def note(notes: Iterable[str]) -> None:
        fresh = [text for text in notes if text not in told and len(told) < MOST_NOTES]
        told.update(fresh)
        console.note(fresh)

    console.say(f"Following {origin.title}. Ctrl+C ends it.")
    with ExitStack() as stack, files.offering_tables(), _stop_request() as stop:
        stream = sys.stdout.buffer if given.output == outputs.STANDARD_OUTPUT else None
        while True:
            is_last = stop.is_set()  # one more look takes in what came during the pause
            for raw in follower.look(monitor):
                chunk, lines = prepared(as_recorded(stored, raw)), io.BytesIO()
                notes, _ = write_decisions(stored.rule, [chunk], lines, monitor, counts)
                stream = stream or stack.enter_context(given.output.open("wb"))
                stream.write(lines.getvalue())
                stream.flush()
                note([*files.reading_notes(chunk), *notes])
                alarm.add(chunk)
            alarm.check(at_once=is_last)
            console.note(follower.take_notices())
            if follower.outage != outage:
                outage = follower.outage
                console.say(f"{outage} Waiting for it." if outage else f"{origin.title} can be reached again.")
            if is_last:
                break
            sleep(follower.pause)
    console.note(filter(None, [follower.unfinished]))
    console.say(counts.text)


class _DriftAlarm:
    """Says when a measurement begins to drift. A rule with no summary of its training data says nothing."""

    def __init__(self, stored: StoredRule) -> None:
        self._watch = DriftWatch(stored) if has_baseline(stored) else None
        self._told: set[tuple[str, Aspect, bool]] = set()
        self._has_news, self._due = False, 0.0

    def add(self, chunk: Dataset) -> None:
        if self._watch:
            self._watch.add(chunk)
            self._has_news = True

    def check(self, *, at_once: bool) -> None:
        if self._watch and self._has_news and (at_once or monotonic() >= self._due):
            found, self._has_news, self._due = self._watch.result(), False, monotonic() + DRIFT_PAUSE
            moves = {(move.name, move.aspect, move.until is None) for move in found.drift.moves}
            if moves - self._told:
                console.say("\n".join([found.headline, *found.sentences]))
            self._told = moves


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Ctrl+C or `kill` only sets the event, so that no line is cut off. A second one stops the command at once."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with console.on_stop_signals(ask):
        yield stop
