"""The `quadric` commands that give the rule on screen."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from algorithms.base.errors import InputError
from algorithms.stakes import Stakes
from workbench.analysis import pipeline
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.problem import Problem
from workbench.analysis.relabelling import has_own_label
from workbench.analysis.settings import Settings
from workbench.analysis.spelling import escaped, flag, joined, option, read_option, setting, shell_line
from workbench.analysis.streaming.fitting import is_large
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import Edits, LimitLabel, edited
from workbench.data.generated import Recipe
from workbench.privacy import full_path, short_paths

TEST = "test-"  # begins the options for the test set
# Characters in a line of the Command Prompt, and in one argument on Linux.
LONGEST_LINE = 8_000 if sys.platform == "win32" else 130_000


def fit_command(entry: Entry, test_entry: Entry | None = None, *, for_others: bool = False) -> str:
    """The `quadric fit` line that gives this entry's rule, after any `quadric generate` lines. Ask on a worker.

    It gives the files' full paths or, `for_others`, their paths from the folder that holds them.
    """
    if entry.applied:
        raise InputError(f"{entry.applied.name} is a finished rule, so no fit gives it. Use `quadric apply` with it.")
    problem = pipeline.pose(dataset := edited(entry.raw, entry.edits), entry.settings)
    pipeline.kind_chosen(entry.settings, problem).check(problem)
    files = [*entry.origin.paths, *(test_entry.origin.paths if test_entry else ())]
    spelt = short_paths(files) if for_others else [str(Path(file).absolute()) for file in files]
    names = {file: f"./{name}" if name.startswith("-") else name for file, name in zip(files, spelt, strict=True)}
    lines, paths = _sources(entry, "", names)
    words = ["quadric", "fit", *paths, *read_arguments(entry.origin), *_edit_arguments(entry, dataset, "")]
    words += _setting_arguments(entry.settings, problem)
    if test_entry:
        making, test_paths = _sources(test_entry, "-test", names)
        lines += making
        words += [word for path in test_paths for word in option("test", path)]
        words += read_arguments(test_entry.origin, TEST)
        words += _edit_arguments(test_entry, edited(test_entry.raw, test_entry.edits), TEST)
    if entry.raw.doubts or (test_entry and test_entry.raw.doubts):
        words.append("--accept-guesses")
    if is_large(entry.origin.paths):
        words.append("--no-stream")
    lines.append(_line([*words, "-o", f"{_stem(entry)}-rule.json"]))
    return "\n".join(lines)


def read_arguments(origin: Origin, prefix: str = "") -> list[str]:
    """How the files are read and combined, without their paths."""
    fields = msgspec.structs.asdict(origin.options)
    words = [word for name, value in fields.items() for word in read_option(name, value, prefix)]
    return words if origin.combine == "auto" else [*words, *option("combine", origin.combine, prefix)]


def _line(words: Sequence[str]) -> str:
    line = shell_line(words)
    if len(line) > LONGEST_LINE or (sys.platform == "win32" and "\n" in line):
        raise InputError(
            "This command would not fit on one line of the shell. Save the project, or export the rule, instead."
        )
    return line


def _stem(entry: Entry) -> str:
    origin = entry.origin
    stem = origin.recipe.name if origin.recipe else full_path(origin.paths[0]).stem
    return stem.lstrip("-") or "data"


def _sources(entry: Entry, suffix: str, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The lines that make the files, and their paths."""
    if recipe := entry.origin.recipe:
        path = f"{recipe.name}{suffix}-generated.h5"  # HDF5 keeps the roles
        return [_line([*_generate_arguments(recipe), "-o", path])], [path]
    if not entry.origin.paths:
        raise InputError(f"{entry.name} is in no file, so a command cannot read it. Save it, and open the saved file.")
    return [], [names[path] for path in entry.origin.paths]


def _generate_arguments(recipe: Recipe) -> Iterator[str]:
    yield from ("quadric", "generate", recipe.name)
    if recipe.rows is not None:
        yield from option("rows", str(recipe.rows))
    yield from option("seed", str(recipe.seed))
    yield from _set_arguments(recipe.options)


def _set_arguments(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        yield from option("set", f"{name}={setting(value)}")


def _edit_arguments(entry: Entry, dataset: Dataset, prefix: str) -> Iterator[str]:
    """The options that repeat an entry's edits, from the roles as they now stand."""
    edits = entry.edits
    for name, unit in edits.units:
        yield from option("unit", f"{escaped(name)}={escaped(unit)}", prefix)
    for name, codes in edits.missing_codes:
        yield from option("missing_in", f"{escaped(name)}={joined(codes)}", prefix)
    yield from (word for formula in edits.formulas for word in option("derive", formula, prefix))
    yield from _spec_arguments(edits, prefix)
    if edits.limit_label:
        yield from _limit_arguments(edits.limit_label, prefix)
    outcomes = [(role, column.name) for role in (Role.label, Role.target) for column in dataset.having(role)]
    if prefix == TEST and not has_own_label(edits):
        outcomes = []  # it takes over the training set's
    chosen = [*outcomes, *((role, c.name) for role in (Role.group, Role.weights) for c in dataset.having(role))]
    for role, name in chosen:
        yield from option(role, name, prefix)
    roles = tuple((name, role) for role, name in chosen)
    implied = edited(entry.raw, edits.columns_only(roles))
    if implied.having(Role.group) and not dataset.having(Role.group):
        yield flag("no_group", prefix)
    yield from _feature_arguments(implied, dataset, prefix)
    if edits.logarithms:
        yield from option("log", joined(edits.logarithms), prefix)
    if dataset.having(Role.label):
        for name, merged in dict(edits.merged).items():
            yield from option("merge", f"{escaped(name)}={escaped(merged)}", prefix)
        if edits.left_out:
            yield from option("leave_out", joined(edits.left_out), prefix)
    if edits.excluded:
        yield from option("exclude_rows", _ranges(edits.excluded), prefix)


def _spec_arguments(edits: Edits, prefix: str) -> Iterator[str]:
    for limits in edits.spec_limits:
        yield from option("spec", f"{limits.column}={_span(limits.low, limits.high)}", prefix)


def _span(*limits: float | None) -> str:
    return ":".join("" if limit is None else setting(limit) for limit in limits)


def _limit_arguments(label: LimitLabel, prefix: str) -> Iterator[str]:
    yield from option("limits", f"{label.column}={_span(label.low, label.high)}", prefix)
    usual = LimitLabel(label.column)
    for name, field in (("inside", "inside"), ("outside", "outside"), ("limits_name", "name")):
        if getattr(label, field) != getattr(usual, field):
            yield from option(name, getattr(label, field), prefix)


def _feature_arguments(implied: Dataset, dataset: Dataset, prefix: str) -> list[str]:
    proposed, wanted = (_feature_names(table, dataset) for table in (implied, dataset))
    dropped = sorted(set(proposed) - set(wanted), key=proposed.index)
    if proposed == wanted:
        return []
    if set(wanted) < set(proposed) and not 0 < len(wanted) <= len(dropped):
        return option("ignore", joined(dropped), prefix)
    return option("features", joined(wanted), prefix)


def _feature_names(table: Dataset, final: Dataset) -> list[str]:
    """A curve goes by its own name, unless its samples end up in different roles."""
    whole = {name for name, samples in final.curves.items() if len({sample.role for sample in samples}) == 1}
    return list(dict.fromkeys(c.curve if c.curve in whole else c.name for c in table.having(Role.feature)))


def _ranges(rows: Sequence[int]) -> str:
    """Row indices as --exclude-rows takes them, counted from 1: '3,7-9'."""
    numbers = {row + 1 for row in rows}
    firsts, lasts = (sorted(number for number in numbers if number + step not in numbers) for step in (-1, 1))
    return ",".join(
        f"{first}-{last}" if last > first else str(first) for first, last in zip(firsts, lasts, strict=True)
    )


def _setting_arguments(settings: Settings, problem: Problem) -> Iterator[str]:
    learner = pipeline.learner_of(settings, problem)
    yield from option("method", learner.method)
    yield from _set_arguments(_changed(learner.options))
    yield from _stake_arguments(pipeline.kind_chosen(settings, problem).own_stakes(problem, settings.stakes))
    for name, value in _changed(pipeline.validation_of(settings)).items():
        yield from option("validation" if name == "scheme" else name, setting(value))


def _changed(options: msgspec.Struct) -> dict[str, object]:
    usual = type(options)()
    return {name: value for name, value in msgspec.structs.asdict(options).items() if value != getattr(usual, name)}


def _stake_arguments(stakes: Stakes) -> Iterator[str]:
    for name, amounts in (("prior", stakes.priors), ("cost", stakes.costs)):
        for label, amount in amounts.items():
            yield from option(name, f"{label}={setting(amount)}")
    for true, row in stakes.losses.items():
        for decided, loss in row.items():
            yield from option("loss", f"{escaped(true)}:{escaped(decided)}={setting(loss)}")
    if stakes.reject_cost is not None:
        yield from option("reject_cost", setting(stakes.reject_cost))
    if stakes.undecided is not None:
        yield from option("undecided", stakes.undecided)
    if not stakes.novelty:
        yield "--no-novelty"
