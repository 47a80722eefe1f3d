"""Where a data set came from, which is all that it takes to read it again."""

from __future__ import annotations

from pathlib import Path

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.combining import Combine
from workbench.data.dataset import Dataset, Role
from workbench.data.generated import Recipe, generate
from workbench.data.options import GUESS, ReadOptions
from workbench.data.reading import read_many, read_pasted


class Origin(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The source of a data set: files, pasted text or a generator's recipe. With none, only the project has it."""

    paths: tuple[str, ...] = ()
    pasted: str | None = None
    recipe: Recipe | None = None
    options: ReadOptions = GUESS  # only what the user corrected
    combine: Combine = "auto"

    @property
    def is_read(self) -> bool:
        return bool(self.paths) or self.pasted is not None

    @property
    def title(self) -> str:
        if self.paths:
            return Path(self.paths[0]).name if len(self.paths) == 1 else f"{len(self.paths)} files"
        return self.recipe.name if self.recipe else "the pasted table"

    def load(self, monitor: Monitor) -> Dataset:
        if self.recipe:
            return generate(self.recipe, monitor)
        if self.pasted is not None:
            dataset = read_pasted(self.pasted, self.options, monitor)
        else:
            dataset = read_many(self.paths, self.options, self.combine, monitor)
        if not any(column.numeric or column.role == Role.feature for column in dataset.columns):
            raise InputError(
                f"{dataset.name} has no column of numbers, nor categories and a label to make a rule from."
            )
        return dataset
