"""The report's parts on the data, on what was left out of it, and on the settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.notes import Topic, as_note
from algorithms.base.options import Options, describe
from algorithms.base.phrases import after_count, counted, listed
from algorithms.policy import Reason
from workbench.analysis.command_line import fit_command
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.analysis.pipeline import validation_of
from workbench.data.curves import folded, overview
from workbench.data.dataset import Column, Role, number_text
from workbench.data.derived import columns_used
from workbench.data.edits import LimitLabel
from workbench.data.folders import FEW_FILES
from workbench.export.report_parts import Fact, Facts, Part, Table, Text
from workbench.export.rulefile import Source
from workbench.quantities import span
from workbench.state.report.rule import data_notes, source_facts

MOST_LISTED = 200  # rows or classes in one sentence
MOST_COLUMNS = 40  # in one sentence, or in their table


def description(entry: Entry, outcome: Outcome, test: Entry | None) -> list[Part]:
    problem = outcome.problem
    dataset, facts = problem.dataset, _origin("File", entry)
    facts.append(("Size", f"{counted(dataset.rows, 'row')}, {counted(len(entry.raw.columns), 'column')}"))
    if problem.label:
        counts = [
            f"{count:,} {after_count(name)}"
            for name, count in zip(problem.spoken_classes, problem.sample.counts, strict=True)
        ]
        facts.append(("Classes", listed(counts, MOST_LISTED)))
    facts += [("Formula", formula) for formula in entry.edits.formulas]
    if made := entry.edits.limit_label:
        facts.append(("Label", _limits_in_words(made, dataset.column(made.column).unit)))
    if merged := [f"{old} into {new}" for old, new in entry.edits.merged if old != new]:
        facts.append(("Merged", listed(merged, MOST_LISTED)))
    used = columns_used(problem.dataset, outcome.rule.model_mapping)
    watched = {each.name for each in outcome.rule.narrowed().optional_inputs}
    columns = [["Column", "Role", "Missing", "Lowest", "Highest"]]
    shown = _worth_listing(overview(dataset), used)
    columns += [_column(column, column.name in used, column.name in watched) for column in shown]
    unlisted = len(overview(dataset)) - len(shown)
    warnings = (*dataset.doubts, *(note for note in dataset.notes if as_note(note).topic == Topic.damaged))
    more = f"Not listed: {counted(unlisted, 'measurement')} that Measurements shows, or that the rule does not read."
    return [
        Facts(facts + (_origin("Test set", test) if test else [])),
        *(Text(warning, "note") for warning in warnings if not _is_noted(warning, outcome)),
        *map(Text, data_notes(dataset)),
        Text("Columns", "subheading"),
        Table(columns, (0, 1)),
        *[Text(more, "muted")] * bool(unlisted),
    ]


def _worth_listing(columns: Sequence[Column], used: set[str]) -> list[Column]:
    """All the columns or, of very many, those that the reader would not find elsewhere and has a use for."""
    if len(columns) <= MOST_COLUMNS:
        return list(columns)
    own = {
        column.name for column in columns if column.name in used and not (column.limits and len(used) > MOST_COLUMNS)
    }
    return [column for column in columns if column.name in own or column.role not in (Role.feature, Role.ignored)]


def omissions(entry: Entry, outcome: Outcome) -> list[Part]:
    problem, edits = outcome.problem, entry.edits
    used = columns_used(problem.dataset, outcome.rule.model_mapping)

    def unused(role: Role) -> str:
        return listed([c.title for c in folded(problem.dataset.having(role)) if c.title not in used], MOST_COLUMNS)

    excluded = listed([str(row + 1) for row in edits.excluded[:MOST_LISTED]], MOST_LISTED)
    more = f", and {len(edits.excluded) - MOST_LISTED:,} more" * (len(edits.excluded) > MOST_LISTED)
    entries = [
        ("Rows excluded", excluded and f"{counted(len(edits.excluded), 'row')}: no. {excluded}{more}"),
        ("Classes left out", listed(edits.left_out, MOST_LISTED)),
        ("By the fit", " ".join(note for note in outcome.notes if as_note(note).topic == Topic.left_out)),
        ("Outliers set aside", counted(len(outcome.fitted.outliers), "row") * bool(len(outcome.fitted.outliers))),
        ("Ignored columns", unused(Role.ignored)),
        ("Features not read", unused(Role.feature)),
    ]
    count = Text(f"{_rows_used(outcome):,} of {counted(problem.dataset.rows, 'row')} went into the analysis.")
    found = [(name, value) for name, value in entries if value]
    return [count, Facts(found)] if found else [Text("Nothing: every row and every feature counts.")]


def _rows_used(outcome: Outcome) -> int:
    problem = outcome.problem
    if problem.targets is None:
        return len(problem.sample)
    # A regression has no use for a row that lacks its target, or a reading.
    is_whole = np.isfinite(problem.targets) & (outcome.decisions.reasons != Reason.MISSING)
    return int(is_whole[problem.readings.sources].sum())


def settings(entry: Entry, outcome: Outcome, test: Entry | None) -> list[Part]:
    learner, parts = outcome.fitted.learner, list[Part]()
    tested = outcome.fitted.held_out is not None and outcome.fitted.held_out_rows is None
    groups = {
        "Method": _options(learner.options) if learner else [],
        "Validation": _options(validation_of(entry.settings)) if learner and not tested else [],
        "Reading the file": _read_options(entry),
    }
    for title, entries in groups.items():
        parts += [Text(title, "subheading"), Facts(entries)] if entries else []
    if test or not tested:
        with suppress(InputError):  # no command gives a finished rule, or one from pasted rows
            parts += [
                Text("To fit it again", "subheading"),
                *(Text(line, "code") for line in fit_command(entry, test, for_others=True).split("\n")),
            ]
    return parts


def _is_noted(text: str, outcome: Outcome) -> bool:
    return any(text in note for note in outcome.notes)


def _origin(title: str, entry: Entry) -> list[Fact]:
    if recipe := entry.origin.recipe:
        options = "".join(f", {name} = {_value(value)}" for name, value in recipe.options.items())
        return [(title, f"None: simulated by the generator {recipe.name}, with seed {recipe.seed}{options}")]
    facts = list[Fact]()
    if len(sources := entry.raw.sources) > FEW_FILES:
        return [(title, f"{len(sources):,} files, {sources[0].name} to {sources[-1].name}, listed in the rule file")]
    for source in sources:
        name = f"{source.name}, table {source.table}" if source.table else source.name
        facts += source_facts(title, Source(name, source.sha256))
    return facts


def _column(column: Column, is_read: bool, is_watched: bool) -> list[str]:
    summary = column.summary
    role = "feature, read by the rule" if is_read else str(column.role)
    role += ", stops a part if grossly abnormal" * is_watched
    if math.isnan(summary.min) or column.role == Role.label:
        ends = ["", ""]
    elif column.role in (Role.group, Role.identifier):
        ends = [number_text(summary.min), number_text(summary.max)]
    else:
        ends = span(summary.min, summary.max, column.unit)
    beyond = f" (and {summary.beyond:,} out of range)" * bool(summary.beyond)
    return [column.heading, role, f"{summary.missing:,}{beyond}", *ends]


def _limits_in_words(label: LimitLabel, unit: str) -> str:
    low, high = (None if end is None else f"{number_text(end)} {unit}".strip() for end in (label.low, label.high))
    return f"{label.inside} when {' ≤ '.join(filter(None, (low, label.column, high)))}, otherwise {label.outside}"


def _options(options: Options) -> list[Fact]:
    """The titles and values of the options that matter, given the others."""
    return [(o.title, _value(getattr(options, o.name))) for o in describe(type(options)) if o.matters(options)]


def _read_options(entry: Entry) -> list[Fact]:
    found = entry.raw.read_as
    values = msgspec.structs.asdict(found)
    return [(o.title, _value(values[o.name])) for o in describe(type(found)) if values[o.name] not in (None, (), "")]


def _value(value: object) -> str:
    match value:
        case None:
            return "automatic"
        case bool():
            return "on" if value else "off"
        case float():
            return number_text(value)
        case tuple():
            return "; ".join(map(_value, value)) or "none"
    return str(value)
