"""argparse, with values that may begin with a dash, and help that ends in tables."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from workbench.cli import console, wildcards


class Parser(argparse.ArgumentParser):
    """A parser that expands wildcards, takes values that begin with a dash, and complains in one line."""

    def __init__(self, prog: str, description: str) -> None:
        super().__init__(prog, description=description, allow_abbrev=False)
        self.appendix: Callable[[], str] | None = None  # made only for --help

    def read(self, arguments: list[str]) -> argparse.Namespace:
        """Parse the arguments, in which options and files may come in any order."""
        arguments = self._attached(arguments)
        # Intermixed parsing loses the "--" that marks the end of the options.
        given = self.parse_args(arguments) if "--" in arguments else self.parse_intermixed_args(arguments)
        for paths in vars(given).values():
            if isinstance(paths, list) and all(isinstance(path, Path) for path in paths):
                paths[:] = [file for path in paths for file in self._expanded(path)]
        return given

    def format_help(self) -> str:
        return super().format_help() + (f"\n{self.appendix()}\n" if self.appendix else "")

    def error(self, message: str) -> NoReturn:
        console.complain(f"{message}. `{self.prog} --help` lists the options.")
        self.exit(2)

    def _expanded(self, path: Path) -> list[Path]:
        if not (files := wildcards.expanded(path)):
            console.complain(f"No file matches {path}.")
            self.exit(2)
        return files

    def _attached(self, arguments: list[str]) -> list[str]:
        """`--cost -1=5` becomes `--cost=-1=5`: argparse would take the class −1 for an option."""
        options, result = self._option_string_actions, list[str]()
        for index, argument in enumerate(arguments):
            if argument == "--":
                return result + arguments[index:]
            waiting = bool(result) and result[-1] in options and options[result[-1]].nargs is None
            if waiting and argument.startswith("-") and argument.partition("=")[0] not in options:
                result[-1] += f"={argument}"
            else:
                result.append(argument)
        return result


def plain_help(text: str) -> str:
    """Help text with its per cent signs doubled, since argparse would take them for placeholders."""
    return text.replace("%", "%%")
