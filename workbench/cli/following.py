"""`apply --follow`: a decision for each row as the tester writes it, until Ctrl+C."""

from __future__ import annotations

import argparse
import io
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import sleep

from algorithms.base.monitor import Monitor
from workbench.analysis.applying import Counts, write_decisions
from workbench.analysis.following import follower_for
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded
from workbench.cli import console, files, outputs
from workbench.cli.columns import corrected
from workbench.data.dataset import Dataset
from workbench.export.rulefile import StoredRule

MOST_NOTES = 200  # a run of months must not bury the terminal


def follow(
    stored: StoredRule, origin: Origin, prepared: Callable[[Dataset], Dataset], given: argparse.Namespace
) -> None:
    """`prepared` makes a piece ready for the rule. The output is begun only when there is a row for it."""
    follower = follower_for(stored, origin, lambda table: corrected(table, given), [given.output, given.rule])
    counts, monitor, told, outage = Counts(), Monitor(), set[str](), ""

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
            console.note(follower.take_notices())
            if follower.outage != outage:
                outage = follower.outage
                console.say(f"{outage} Waiting for it." if outage else f"{origin.title} can be reached again.")
            if is_last:
                break
            sleep(follower.pause)
    console.note(filter(None, [follower.unfinished]))
    console.say(counts.text)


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
