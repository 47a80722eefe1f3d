"""Table steps: what reshapes a table between the file and the data set, such as a pivot or a join.

A step's settings are fields of `ReadOptions`, where None means: do it if the file calls for it. So the command line,
the import preview, the project and the report all have them. What a step did is in `Dataset.read_as` and in a note.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from algorithms.base.monitor import Monitor
from workbench.data.curves import with_curves
from workbench.data.dataset import Dataset
from workbench.data.options import ReadOptions
from workbench.data.steps.limit_columns import with_limit_columns
from workbench.data.steps.long_log import COLUMN_OPTIONS
from workbench.data.steps.one_hot import with_one_hot_label, without_flags
from workbench.data.steps.pivot import pivoted
from workbench.data.steps.pivot_chunks import conformed, pivoted_chunks
from workbench.data.steps.retests import with_retests
from workbench.data.steps.unit_columns import with_unit_columns
from workbench.data.steps.windows import WINDOW_OPTIONS, is_cut


@dataclass(frozen=True)
class TableStep:
    """A table step as the user meets it: its options, and the choices that one click makes."""

    options: tuple[str, ...]  # its fields of `ReadOptions`; the first is the one that its note names
    choices: dict[str, object]  # what one click can make of that first field, by title
    repeated: bool = True  # by `apply`, from the rule file


STEPS = (
    TableStep(("pivot", *COLUMN_OPTIONS), {"Long to wide": True, "Lines as they stand": False}),
    TableStep(("unit_columns",), {"Units from their column": True, "Unit column ignored": False}),
    TableStep(("one_hot",), {"Label from 0/1 columns": None, "0/1 columns as they are": ()}),
    TableStep(("join", "join_key"), {"Files joined": True, "Files not joined": False}),
    TableStep(("waveform",), {"Each row a waveform": True, "Samples as separate columns": False}),
    TableStep(
        WINDOW_OPTIONS,
        {"Cut into windows": "windows", "Each file one curve": "whole", "Each sample a row": "rows"},
    ),
    TableStep(("retests",), {"Every run": "all", "First runs only": "first", "Last runs only": "last"}, repeated=False),
)
STEP_OPTIONS = tuple(name for step in STEPS for name in step.options)
# What follows the pivot, in each file and each chunk.
_ROW_STEPS = (with_limit_columns, with_unit_columns, with_one_hot_label, with_curves)


def with_file_steps(dataset: Dataset, options: ReadOptions, monitor: Monitor) -> Dataset:
    """One file's table after the steps that come before roles are proposed."""
    return _with_row_steps(pivoted(dataset, options, monitor), options)


def with_chunk_steps(chunks: Iterable[Dataset], options: ReadOptions, monitor: Monitor) -> Iterator[Dataset]:
    """The same steps on a file in chunks. The first chunk settles them, and gives the columns' order and units."""
    first = None
    for chunk in pivoted_chunks(iter(chunks), options, monitor):
        chunk = _with_row_steps(chunk, options)
        if first is None:
            first, options = chunk.take(slice(0)), options.but(one_hot=chunk.read_as.one_hot or ())
        yield conformed(chunk, first) if first.read_as.pivot or first.read_as.unit_columns else chunk


def with_last_steps(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set after the steps that need its roles."""
    return with_retests(without_flags(dataset), options)


def needs_whole(read_as: ReadOptions) -> bool:
    """Whether a step needs all the rows at once."""
    return bool(read_as.join) or is_cut(read_as) or read_as.retests in ("first", "last")


def _with_row_steps(dataset: Dataset, options: ReadOptions) -> Dataset:
    for step in _ROW_STEPS:
        dataset = step(dataset, options)
    return dataset
