"""Generated data sets. A recipe is all that a project file needs to make the same one again."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.synthetic import Plant, Truth, generator_named
from workbench.data.columns import coded_column, number_column, number_columns
from workbench.data.curves import with_curves
from workbench.data.dataset import Column, Dataset, Role, Source
from workbench.data.limits import check_size
from workbench.data.options import GUESS

MAX_ROWS, MAX_VALUES = 10_000_000, 200_000_000
FIRST_SERIAL, FIRST_BATCH = 100_001, 101
OTHER_COLUMNS = 4  # room for the label, serials, batches and the work of drawing them


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that it takes to generate the same data set again."""

    name: str
    rows: int | None = None  # None is the generator's own default
    seed: int = 0
    options: dict[str, bool | int | float | str] = {}


@dataclass(frozen=True)
class Example:
    title: str
    caption: str
    recipe: Recipe


SAMPLES = (
    Example("Test stand", "5,000 parts, rare faults and drifting batches", Recipe("stand")),
    Example("Two limits", "One voltage that can be too high or too low", Recipe("two-roots")),
    Example("Many classes", "Six kinds of part, told apart by two measurements", Recipe("many-classes")),
    Example("Curved boundary", "Two crescents that no straight line separates", Recipe("moons")),
    Example("Press strokes", "A force curve in each row, with cracks and chatter", Recipe("press")),
    Example("Drifting plant", "A linear response whose weights change with time", Recipe("plant")),
)


def truth_of(recipe: Recipe) -> Truth | Plant:
    return generator_named(recipe.name).truth(recipe.options)


def generate(recipe: Recipe, monitor: Monitor | None = None) -> Dataset:
    """The same recipe always gives the same rows."""
    generator, truth = generator_named(recipe.name), truth_of(recipe)
    rows = generator.rows if recipe.rows is None else recipe.rows
    most = min(MAX_ROWS, MAX_VALUES // len(truth.features))
    if not 1 <= rows <= most:
        raise InputError(f"{recipe.name}: the number of rows must be from 1 to {most:,}, not {rows:,}.")
    if recipe.seed < 0:
        raise InputError(f"{recipe.name}: the seed must be zero or more, not {recipe.seed}.")
    check_size(rows, len(truth.features) + OTHER_COLUMNS, f"{recipe.name} with {rows:,} rows", "Ask for fewer rows.")
    if isinstance(truth, Plant):
        columns = _plant_columns(truth, rows, recipe.seed, monitor)
    else:
        columns = _class_columns(truth, rows, recipe.seed, monitor)
    dataset = Dataset(generator.title, columns, (Source(None, recipe.name),), ordered=isinstance(truth, Plant))
    return with_curves(dataset, GUESS)


def _plant_columns(plant: Plant, rows: int, seed: int, monitor: Monitor | None) -> tuple[Column, ...]:
    X, output = plant.draw(rows, seed, monitor)
    return *_features(plant, X), number_column(plant.target.name, output, plant.target.unit, Role.target)


def _class_columns(truth: Truth, rows: int, seed: int, monitor: Monitor | None) -> tuple[Column, ...]:
    X, y, groups = truth.draw(rows, seed, monitor)
    label = coded_column("Class", y, truth.classes, Role.label)
    if groups is None:
        return *_features(truth, X), label
    serials = number_column("Serial", FIRST_SERIAL + np.arange(rows), role=Role.identifier)
    batches = number_column("Batch", FIRST_BATCH + groups, role=Role.group)
    return serials, batches, *_features(truth, X), replace(label, name="Result")


def _features(truth: Truth | Plant, X: Floats) -> list[Column]:
    return number_columns([feature.name for feature in truth.features], X, [feature.unit for feature in truth.features])
