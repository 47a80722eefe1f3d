"""The `quadric` command. Each sub-command is a module, imported only when it is asked for."""

from __future__ import annotations

import atexit
import difflib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench import access
from workbench.cli import console, wildcards
from workbench.cli.parser import Parser

COMMANDS = {
    "inspect": "Show how files are read: their tables, columns, units and roles.",
    "fit": "Fit a rule, judge it on held-out rows, and save it as JSON.",
    "evaluate": "Say how good a method, or a saved rule, is on rows that it has not seen.",
    "compare": "Judge every method on the same rows.",
    "apply": "Write a saved rule's decision for every row of a file, as CSV.",
    "drift": "Say whether the measurements have moved since a saved rule was learnt.",
    "export": "Turn a saved rule into C, Python, Structured Text or an Excel workbook.",
    "generate": "Make a data set whose true densities are known.",
    "report": "Fit a rule and write its report, as HTML or PDF.",
}
BAD_INPUT = 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    console.prepare()
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        console.say("Stopped.")
        return INTERRUPTED
    except OSError as error:
        if console.is_closed_pipe(error):
            console.abandon(sys.stdout, sys.stderr)
            return PIPE_CLOSED
        if not error.filename:
            console.abandon(sys.stdout)
        console.complain(f"{error.filename or 'Cannot write the output'}: {access.cause(error)}.")
        return BAD_INPUT
    return status


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["help"] and not _is_file("help"):
        arguments = [*arguments[1:2], "--help"]
    # No command works without arguments, so a lone word that names a file is that file.
    is_command = bool(arguments) and arguments[0] in COMMANDS and (len(arguments) > 1 or not _is_file(arguments[0]))
    try:
        return _run_command(arguments[0], arguments[1:]) if is_command else _open_window(arguments)
    except SystemExit as leaving:  # how argparse ends, after --help or a mistake
        return int(leaving.code or 0)


def _run_command(name: str, arguments: list[str]) -> int:
    from algorithms.base.errors import InputError

    atexit.register(gc.freeze)  # a last search for garbage among the libraries would take a third of a second
    command = importlib.import_module(f"{__name__}.commands.{name}")
    parser = Parser(f"quadric {name}", COMMANDS[name])
    command.declare(parser)
    given = parser.read(arguments)
    try:
        with console.watched() as monitor:
            status: int | None = command.run(given, monitor)
    except InputError as error:
        console.complain(str(error))
    except MemoryError:
        console.complain("There is not enough memory for this. Use a part of the rows, or `quadric fit --stream`.")
    else:
        return status or 0
    return BAD_INPUT


def _open_window(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "-"
    if not (first.startswith("-") or os.path.lexists(first) or wildcards.is_pattern(Path(first))):
        return _refuse_unknown(first)
    parser = Parser("quadric", "Turn a lab data file into a decision rule. With no command, the window opens.")
    parser.usage = "quadric [FILE...]\n       quadric COMMAND ..."
    parser.appendix = lambda: "\n".join(
        ["commands:", *console.glossary(COMMANDS.items()), "", "`quadric COMMAND --help` gives a command's options."]
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="data, rule or project files to open")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    given = parser.read(arguments)
    if given.version:
        from workbench.version import version

        console.show(f"Quadric {version()}")
        return 0
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        console.complain("The window needs a display, and there is none. The commands in `quadric --help` need none.")
        return BAD_INPUT
    gc.disable()  # the window collects by a timer, and searching the modules as they load would only slow its start
    from workbench import app

    return app.run(given.files)


def _refuse_unknown(word: str) -> int:
    if near := difflib.get_close_matches(word.casefold(), COMMANDS, 1, 0.65):
        console.complain(f"There is no command or file '{word}'. Did you mean `quadric {near[0]}`?")
    elif word.isalpha():
        console.complain(f"There is no command or file '{word}'. The commands are {', '.join(COMMANDS)}.")
    else:
        console.complain(f"Cannot read {word}: No such file or directory.")
    return BAD_INPUT


def _is_file(word: str) -> bool:
    return os.path.exists(word)  # noqa: PTH110 - it never raises
