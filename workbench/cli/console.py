"""Results go to standard output. Notes, errors and, on a terminal, progress go to standard error."""

from __future__ import annotations

import errno
import io
import os
import re
import shutil
import signal
import stat
import sys
import textwrap
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from algorithms.base.monitor import Monitor

REDRAW_SECONDS = 0.2
BAR_WIDTH = 20
TERM_WIDTH = 22  # of a glossary's first column
_STOPPING = (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGTERM))  # Windows sends no SIGTERM, but Ctrl-Break
# A terminal would obey these, and they may come from a file.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _ProgressLine:
    """One line that is redrawn in place, and wiped before anything else is written."""

    def __init__(self) -> None:
        self._width = 0
        self._due = 0.0

    def begin(self) -> None:
        self._due = time.monotonic() + REDRAW_SECONDS

    def draw(self, stage: str, fraction: float) -> None:
        if time.monotonic() < self._due:
            return
        self.begin()
        bar = ("#" * round(fraction * BAR_WIDTH)).ljust(BAR_WIDTH, ".")
        line = f"[{bar}] {fraction:4.0%} {_one_line(stage)}"[: shutil.get_terminal_size().columns - 1]
        self._width = max(self._width, _width(line))
        print("\r" + line + " " * (self._width - _width(line)), end="", file=sys.stderr, flush=True)

    def wipe(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
            self._width = 0


_progress = _ProgressLine()


def prepare() -> None:
    """Set both streams to UTF-8. A program that was started without a console gets the null device."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def show(*lines: str) -> None:
    _progress.wipe()
    print(_harmless("\n".join(lines)), flush=True)


def show_json(value: object) -> None:
    """Strict JSON: a number that is not finite becomes null."""
    import msgspec

    _progress.wipe()
    print(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode(), flush=True)


def say(message: str) -> None:
    _progress.wipe()
    print(_harmless(message), file=sys.stderr, flush=True)


def note(notes: Iterable[str]) -> None:
    for text in dict.fromkeys(notes):
        say(f"Note: {text}")


def complain(message: str) -> None:
    say(f"quadric: {message}")


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of the output has left, as `head` does. Windows calls that an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
        return any(map(_is_pipe, (sys.stdout, sys.stderr)))
    return isinstance(error, BrokenPipeError)


def _is_pipe(stream: TextIO) -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def abandon(*streams: TextIO) -> None:
    """Point them at the null device, or Python would try them again at exit and print a traceback."""
    for stream in streams:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def watched() -> Iterator[Monitor]:
    """A monitor that shows progress, and that Ctrl-C or `kill` cancels, so that worker threads stop too."""
    from algorithms.base.monitor import Monitor
    from algorithms.base.traces import Journal

    monitor = Monitor(_progress.draw if sys.stderr.isatty() else None)
    monitor.journal = Journal(recording=False)
    _progress.begin()

    def stop(*_: object) -> None:
        monitor.cancel()
        raise KeyboardInterrupt

    try:
        with on_stop_signals(stop):
            yield monitor
    finally:
        _progress.wipe()


@contextmanager
def on_stop_signals(stop: Callable[..., None]) -> Iterator[None]:
    """Within the block, Ctrl-C and `kill` call `stop`."""
    heeded = _STOPPING if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in heeded if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Rows as aligned lines: the first `left` columns flush left, and the others flush right."""
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, place: int) -> str:
        room = " " * (widths[place] - _width(cell))
        return cell + room if place < left else room + cell

    return ["  ".join(padded(cell, place) for place, cell in enumerate(row)).rstrip() for row in cells]


def glossary(entries: Iterable[tuple[str, str]], indent: int = 2) -> list[str]:
    """Terms and their meanings, laid out like argparse's options."""
    width, lines = max(shutil.get_terminal_size().columns - 2, 60), []
    for term, meaning in entries:
        head = " " * indent + term
        if len(head) > TERM_WIDTH:
            lines.append(head)
            head = ""
        margin = TERM_WIDTH + 2
        lines += textwrap.wrap(meaning, width, initial_indent=head.ljust(margin), subsequent_indent=" " * margin)
    return lines


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def _one_line(text: str) -> str:
    return _harmless(re.sub(r"[\t\n]", " ", text))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
