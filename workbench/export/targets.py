"""The one table of export targets, and writing a rule for one of them."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench import atomic
from workbench.export.codegen import c, emitter, literals, python
from workbench.export.rulefile import StoredRule, decode, encode


@dataclass(frozen=True)
class Target:
    title: str
    about: str
    emitter: type[emitter.Emitter]


TARGETS = {
    "c": Target("C99", "A header and a source file, with no allocation and only libm.", c.C),
    "python": Target("Python", "One file that needs no library.", python.Python),
}


def generate(stored: StoredRule, target: str, name: str) -> dict[str, str]:
    """The text of each file, by its name. `name` may be any text: 'Stand 3' gives stand_3_rule.c."""
    if target not in TARGETS:
        raise InputError(f"A rule cannot be exported to '{target}'. Choose {listed(list(TARGETS), joint='or')}.")
    # By way of the rule file, so that code is never written for a rule that would not open.
    program = decode(encode(stored), "The rule").document.lower()
    return TARGETS[target].emitter(program, _module_name(name)).files()


def write_code(stored: StoredRule, target: str, folder: Path, name: str) -> list[Path]:
    """Into `folder`, which is made if need be. No old file is replaced until all the new ones are written."""
    files = {folder / file_name: text for file_name, text in generate(stored, target, name).items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror or error}.") from error
    with ExitStack() as written:
        for path, text in files.items():
            written.enter_context(atomic.replacing(path)).write_bytes(text.encode())
    return list(files)


def _module_name(name: str) -> str:
    """With 'rule' at one end it is no keyword, and hides no standard header or module."""
    word = literals.identifier(name)
    if word[:1].isdigit():
        return f"rule_{word}"
    return word if "rule" in word.split("_") else f"{word}_rule".lstrip("_")
